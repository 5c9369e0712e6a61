package acp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
)

// Offer is what a running agent lets the user pick.
type Offer struct {
	Models, Modes Menu
	Commands      []Choice // by name, without the slash
}

// Menu is one of an agent's settings.
type Menu struct {
	Current string
	Choices []Choice

	option sdk.SessionConfigId // empty if the agent has only the older method to set it
}

// Choice is an entry of a menu.
type Choice struct{ ID, Name, Description string }

// sessionState is the reply that opens a session or changes a setting.
type sessionState struct {
	SessionID     sdk.SessionId
	ConfigOptions []sdk.SessionConfigOption
	Modes         *sdk.SessionModeState
	// Models has left the schema, but older agents name their models nowhere else.
	Models *struct {
		CurrentModelID  string
		AvailableModels []struct{ ModelID, Name, Description string }
	}
}

func (o *Offer) take(state sessionState) {
	if modes := state.Modes; modes != nil {
		o.Modes = Menu{Current: string(modes.CurrentModeId)}
		for _, m := range modes.AvailableModes {
			o.Modes.Choices = append(o.Modes.Choices, Choice{string(m.Id), m.Name, valueOf(m.Description)})
		}
	}
	if models := state.Models; models != nil {
		o.Models = Menu{Current: models.CurrentModelID}
		for _, m := range models.AvailableModels {
			o.Models.Choices = append(o.Models.Choices, Choice{m.ModelID, m.Name, m.Description})
		}
	}
	for _, option := range slices.Backward(state.ConfigOptions) { // the first of a category holds
		if option.Select == nil {
			continue
		}
		switch valueOf(option.Select.Category) {
		case sdk.SessionConfigOptionCategoryModel:
			o.Models = menuOf(option.Select)
		case sdk.SessionConfigOptionCategoryMode:
			o.Modes = menuOf(option.Select)
		}
	}
}

func menuOf(option *sdk.SessionConfigOptionSelect) Menu {
	values := valueOf(option.Options.Ungrouped)
	for _, group := range valueOf(option.Options.Grouped) {
		values = append(values, group.Options...)
	}
	menu := Menu{Current: string(option.CurrentValue), option: option.Id}
	for _, v := range values {
		menu.Choices = append(menu.Choices, Choice{string(v.Value), v.Name, valueOf(v.Description)})
	}
	return menu
}

func (o *Offer) update(u sdk.SessionUpdate) {
	switch {
	case u.ConfigOptionUpdate != nil:
		o.take(sessionState{ConfigOptions: u.ConfigOptionUpdate.ConfigOptions})
	case u.CurrentModeUpdate != nil:
		o.Modes.Current = string(u.CurrentModeUpdate.CurrentModeId)
	case u.AvailableCommandsUpdate != nil:
		o.Commands = nil
		for _, command := range u.AvailableCommandsUpdate.AvailableCommands {
			o.Commands = append(o.Commands, Choice{command.Name, command.Name, command.Description})
		}
	}
}

// Offer returns the agent's models, modes and commands as they are now.
func (c *Client) Offer() Offer {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.offer
}

// SetModel picks a model by its id or name. With an empty one the agent keeps its own.
func (c *Client) SetModel(ctx context.Context, model string) error {
	return c.set(ctx, "model", &c.offer.Models, model)
}

// SetMode is SetModel for a mode.
func (c *Client) SetMode(ctx context.Context, mode string) error {
	return c.set(ctx, "mode", &c.offer.Modes, mode)
}

// set changes one of the menus of c.offer.
func (c *Client) set(ctx context.Context, noun string, live *Menu, wanted string) error {
	c.mu.Lock()
	menu := *live
	c.mu.Unlock()
	if wanted == "" || wanted == menu.Current {
		return nil
	}
	id, found := menu.find(wanted)
	if !found {
		return fmt.Errorf("%s has no %s %q; it has %s", c.agent.Name, noun, wanted, menu.list())
	}
	method, params := "session/set_"+noun, map[string]any{"sessionId": c.session, noun + "Id": id}
	if menu.option != "" {
		method, params = sdk.AgentMethodSessionSetConfigOption, map[string]any{"sessionId": c.session, "configId": menu.option, "value": id}
	}
	state, err := request[sessionState](ctx, c, method, params)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	live.Current = id
	c.offer.take(state)
	return nil
}

func (m Menu) find(wanted string) (id string, found bool) {
	i := slices.IndexFunc(m.Choices, func(c Choice) bool { return c.ID == wanted })
	if i < 0 {
		i = slices.IndexFunc(m.Choices, func(c Choice) bool { return strings.EqualFold(c.ID, wanted) || strings.EqualFold(c.Name, wanted) })
	}
	if i < 0 {
		return "", false
	}
	return m.Choices[i].ID, true
}

func (m Menu) list() string {
	var ids []string
	for _, choice := range m.Choices {
		ids = append(ids, choice.ID)
	}
	return cmp.Or(strings.Join(ids, ", "), "none to choose from")
}

// valueOf returns what an optional field holds, or the zero value.
func valueOf[T any](field *T) (value T) {
	if field != nil {
		value = *field
	}
	return value
}

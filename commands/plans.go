package commands

import (
	"pillion/commands/chat"
	"pillion/commands/project"
	"pillion/engines/agent/policy"
)

// What can follow a plan.

// RunPlan is the action that approves a session's plan.
func RunPlan(session string) Action {
	return Action{Title: "Run the plan", Verb: "ask", Args: &chat.AskArgs{Action: chat.RunPlan, Session: session}}
}

// PlanAgain is the action that asks for a plan with another approach.
func PlanAgain(session string) Action {
	return Action{Title: "Plan again", Verb: "ask", Args: &chat.AskArgs{Action: chat.Replan, Session: session}}
}

// PlanActions are what can be done about a plan that awaits approval.
func PlanActions(session string) []Action { return []Action{RunPlan(session), PlanAgain(session)} }

// approveUnattended lets a plan be run for a user who has asked not to review.
func (o *Outcome) approveUnattended(e *project.Env) {
	if o.Plan && e.Config.ReviewMode == policy.Never {
		o.Unattended = new(RunPlan(o.Session))
	}
}

package event

import (
	"strings"
	"testing"

	"pillion/workspace/proposal"
)

func TestEventsInJSON(t *testing.T) {
	for want, data := range map[string]Data{
		`{"type":"text","seq":1,"text":"a < b && c"}`: Text{Text: "a < b && c"},
		`{"type":"todos","seq":1,"items":[]}`:         Todos{},
		`{"type":"checked","seq":1}`:                  Checked{},
		`{"type":"checked","seq":1,"diagnostics":{"state":"clean","by":[],"errors":[],"unchecked":[],"stale":false}}`: Checked{
			Diagnostics: &proposal.Diagnostics{State: proposal.Clean},
		},
	} {
		got, err := Event{Seq: 1, Data: data}.MarshalJSON()
		if err != nil || string(got) != want {
			t.Errorf("got %s and the error %v, want %s", got, err, want)
		}
	}
}

func TestNoEventHasANull(t *testing.T) {
	for name, decode := range decoders {
		empty, err := decode([]byte("{}"))
		if err != nil {
			t.Fatal(err)
		}
		got, err := Event{Data: empty}.MarshalJSON()
		if err != nil || strings.Contains(string(got), "null") {
			t.Errorf("%s: got %s and the error %v", name, got, err)
		}
	}
}

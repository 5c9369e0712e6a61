package llm_test

import (
	"regexp"
	"strings"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/failover"
	"pillion/engines/llm/llmtest"
)

func TestRecordedReplies(t *testing.T) {
	kinds := map[string]failover.Kind{
		"401": failover.Auth, "bad-key": failover.Auth, "404": failover.NotFound, "429": failover.Rate,
		"context": failover.TooLong, "history": failover.BadRequest, "midstream": failover.BadRequest,
	}
	signature := regexp.MustCompile(`"(?:signature|thoughtSignature|data|encrypted_content)": ?"([^"]{20,})"`)
	for _, r := range llmtest.Recordings(t, testenv.Corpus(t, "streams")) {
		t.Run(r.Name, func(t *testing.T) {
			server := llmtest.New(t, r.Reply(), llmtest.Text("done"))
			client := connect(t, settings(server, r.Protocol))
			reply, err := client.try(ask("hello"))
			if r.Error != "" {
				for suffix, kind := range kinds {
					if strings.HasSuffix(r.Name, suffix) {
						failsWith(t, err, kind, strings.Join(strings.Fields(r.Error), " "))
						return
					}
				}
				t.Fatal("no kind is listed for this error")
			}
			if err != nil {
				t.Fatal(err)
			}
			equal(t, "text", reply.Message.Text, r.Text)
			equal(t, "streamed text", client.screen, r.Text)
			equal(t, "reasoning", reply.Reasoning, r.Reasoning)
			equal(t, "calls", llmtest.Parsed(reply.Message.Calls), r.Calls)
			reply.Usage.Cached = 0
			if r.Usage != nil {
				equal(t, "usage", reply.Usage, *r.Usage)
			}

			client.must(answered(t, ask("hello"), reply))
			if found := signature.FindAllStringSubmatch(r.Body, -1); found != nil && !strings.Contains(r.Name, "web-search") {
				mentions(t, server.Wait(2).Body, strings.ReplaceAll(found[len(found)-1][1], `\/`, "/"))
			}
		})
	}
}

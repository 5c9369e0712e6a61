package credential

import (
	"strings"
	"testing"
)

func TestAValueIsASecretWhenItLooksLikeOne(t *testing.T) {
	for want, settings := range map[bool]string{
		false: `HOST=127.0.0.1 DB_PASSWORD=postgres SORT_KEY=created_at PORT=3000 URL=http://localhost:3000/api/v1 REGION=us-east-1
			MODEL=gpt-4o-mini BUCKET=my-app-assets-2024 KEY_FILE=./certs/dev.key MAX_TOKEN=100000 CLASS=AbstractRequestHandlerFactory
			SECRET=changeme EMAIL=someone@example.com TOKEN_TTL=86400000 TOKEN_EXPIRES_IN=604800s KEY_ALGORITHM=secp256k
			COOKIE_DOMAIN=accounts.example.com CREDENTIALS_FILE=config/service-account.json`,
		true: `DB_PASSWORD=hunter2 TOKEN=made-up-123 X=83be46c1 PASSPHRASE=correct-horse-battery HOOK=https://example.com/T0a1B2c3d4
			ID=qWeRtYuIoPaSdFgHjK API_KEY=1234567890 TOKEN_NAME=83be46c1`,
	} {
		for setting := range strings.FieldsSeq(settings) {
			name, value, _ := strings.Cut(setting, "=")
			if Secret(name, value) != want {
				t.Errorf("%s: want secret = %v", setting, want)
			}
		}
	}
}

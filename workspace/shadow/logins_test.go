package shadow

import (
	"slices"
	"strings"
	"testing"
)

// settingsWithLogins have LEAK in each login, and KEEP in what must stay.
var settingsWithLogins = map[string]string{
	".npmrc": "//r.test/:_authToken=LEAK\n_auth=LEAK\n//r.test/:_password=LEAK\n" +
		"@a:registry=https://r.test:4873/@KEEP/\ninit-author-name=KEEP\n",
	".yarnrc":     "\"_authToken\" \"LEAK\"\n\"//r.test/:_auth\" LEAK\nregistry \"KEEP\"\n",
	".yarnrc.yml": "npmScopes:\n  a:\n    npmAuthToken: LEAK\n    npmAuthIdent: \"u:LEAK\"\nnodeLinker: KEEP\n",
	"settings.xml": "<settings><id>KEEP</id><password>\n  LEAK\n</password><password><![CDATA[<LEAK]]></password>\n" +
		"<properties><sonar.token>LEAK</sonar.token><gpg.passphrase>LEAK</gpg.passphrase></properties><value>LEAK</value></settings>\n",
	"gradle.properties": "ossrhPassword=LEAK\nsigning.key=LEAK\\\n  LEAK\nmavenPass:LEAK\ngithubPat=LEAK\nrepoPassword = a<LEAK\n" +
		"org.gradle.jvmargs=-XKEEP -Dhttp.proxyPassword=LEAK\n",
	"init.gradle": "credentials { // KEEP\n password \"LEAK\"\n}\ncredentials { username = \"KEEP\"; password = \"LEAK\" }\n",
	".gitconfig": "[github]\n token = LEAK\n[sendemail]\n smtpPass = LEAK\n[credential]\n" +
		" helper = \"!f() { echo password=LEAK; }; f\"\n" +
		"[url \"https://LEAK@KEEP.test/\"]\n insteadOf = ssh://KEEP@h\n[http]\n proxy = socks5://u:LEAK@h\n extraheader = X: LEAK\n",
	"pip.conf":    "[global]\nindex-url = https://u:LEAK@KEEP/simple\nextra-index-url = https://u:p/LEAK@h/\n",
	"config.toml": "[registries]\nx = { index = \"KEEP\", token = \"LEAK\" }\n",
	".condarc":    "channels:\n - https://conda.test/t/ab-LEAK/KEEP\n",
}

func TestSettingsLoseTheirLoginsAndNothingElse(t *testing.T) {
	for name, settings := range settingsWithLogins {
		clean := withoutLogins(settings)
		if strings.Contains(clean, "LEAK") || strings.Count(clean, "KEEP") != strings.Count(settings, "KEEP") {
			t.Errorf("%s became:\n%s", name, clean)
		}
	}
}

func TestAddressesInTheEnvironmentLoseTheirSecrets(t *testing.T) {
	got := WithoutAddressLogins([]string{"A=postgres://u:made-up-123@h/db", "B=postgres://postgres:postgres@h/db", "C=a@b"})
	if want := []string{"A=postgres://h/db", "B=postgres://postgres:postgres@h/db", "C=a@b"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

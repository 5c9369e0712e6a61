package workspace

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
)

// ErrSecret is the error for a file that no model may see.
var ErrSecret = errors.New("may hold secrets and is withheld; the user can list it under allow-secrets")

// Secret reports whether path, or the file that it links to, is named like a
// file of secrets and is not listed in AllowSecrets. It may lie outside the root.
func (w *Workspace) Secret(path string) bool {
	resolved, err := w.Resolve(path)
	if err != nil {
		resolved = w.absolute(path)
	}
	return w.secretAt(w.absolute(path), resolved)
}

// SecretName is Secret for a result of Rel or Walk. It does no I/O.
func (w *Workspace) SecretName(rel string) bool {
	abs := w.onDisk(rel)
	return secretName(filepath.ToSlash(abs)) && !w.allows(abs)
}

func (w *Workspace) secretAt(spelled, resolved string) bool {
	named := secretName(filepath.ToSlash(spelled)) || secretName(filepath.ToSlash(resolved))
	return named && !w.allows(resolved) && (secretName(filepath.ToSlash(resolved)) || !w.allows(spelled))
}

// allows reports whether AllowSecrets lists an absolute path or a folder above
// it. Nothing outside the root can be listed.
func (w *Workspace) allows(abs string) bool {
	rel, ok := w.within(abs)
	if !ok {
		return false
	}
	for name, isDir := rel, false; name != "."; name, isDir = path.Dir(name), true {
		if listed, decided := w.allowed.Decide(name, isDir); decided {
			return listed
		}
	}
	return false
}

// Withhold returns ErrSecret for a file that holds a private key, whatever its name.
func (w *Workspace) Withhold(f File) error {
	if holdsPrivateKey(f.Text) && !w.allows(w.onDisk(f.Path)) {
		return fmt.Errorf("%s %w", f.Path, ErrSecret)
	}
	return nil
}

const privateKeyMark = "PRIVATE KEY"

// privateKey wants the key's body too, so that code which names the header stays readable.
var privateKey = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn]|[\w-]+: .*)+[A-Za-z0-9+/]{40}`)
})

func holdsPrivateKey(s string) bool {
	i := strings.Index(s, privateKeyMark)
	return i >= 0 && privateKey().MatchString(s[i:])
}

// TemplateName reports whether a file is named as one to copy and fill in, as .env.example is.
func TemplateName(name string) bool {
	for word := range strings.FieldsFuncSeq(strings.ToLower(name), func(r rune) bool { return r == '.' || r == '-' || r == '_' }) {
		switch word {
		case "example", "examples", "sample", "template", "tmpl", "dist":
			return true
		}
	}
	return false
}

// secretName judges an absolute path with forward slashes.
func secretName(abs string) bool {
	dir, name := path.Split(abs)
	// An editor's backup holds what the file does.
	name = strings.Trim(strings.ToLower(name), "~#")
	for _, backup := range []string{".bak", ".old", ".orig", ".backup", ".swp"} {
		name = strings.TrimSuffix(name, backup)
	}
	ext := path.Ext(name)
	if strings.HasPrefix(name, ".env") || ext == ".env" {
		return !TemplateName(name)
	}
	switch ext {
	case ".key", ".p12", ".pfx", ".p8", ".ppk", ".jks", ".keystore", ".kdbx", ".tfstate", ".tfvars":
		return true
	}
	switch name {
	case ".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".my.cnf", ".htpasswd", ".git-credentials", ".dockercfg",
		".vault-token", ".s3cfg", ".dev.vars", "kubeconfig", ".secrets", ".credentials.json",
		"credentials.json", "credentials.toml", "credentials.yml", "credentials.yaml", "application_default_credentials.json",
		"secrets.json", "secrets.toml", "secrets.yml", "secrets.yaml",
		"id_rsa", "id_dsa", "id_ecdsa", "id_ecdsa_sk", "id_ed25519", "id_ed25519_sk":
		return true
	}
	switch folder := strings.ToLower(path.Base(dir)); folder + "/" + name {
	case ".aws/credentials", ".cargo/credentials", ".gem/credentials", ".kube/config", ".docker/config.json", ".git/config",
		"gh/hosts.yml", ".codex/auth.json", "opencode/auth.json",
		"pillion/config.yml", "mods/mods.yml", ".modsearch/config.json", ".modlens/config.json":
		return true
	default:
		return folder == ".gnupg" || folder == ".ssh" && ext != ".pub" && name != "config" && name != "known_hosts"
	}
}

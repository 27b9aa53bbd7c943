package journal

import (
	"strings"
	"testing"
)

func TestRedactRemovesSecrets(t *testing.T) {
	const secret = "hunter2hunter2hunter2"
	for _, command := range []string{
		"git clone https://me:%@example.com/repo", "git clone https://%@example.com/repo", "psql postgres://me:p@%@db/app",
		"curl -H 'Authorization: Bearer %' example.com", `curl -H "X-Api-Key: %" example.com`, "curl -u me:% example.com",
		"curl 'https://example.com/?access_token=%&page=2'", `curl -d '{"password": "two %"}' example.com`,
		"API_KEY=% make", "env 'DB_PASSWORD=two %' make", `export SECRET="two %"`, "PGPASSWORD=% psql",
		"deploy --token %", "deploy --password=%", "deploy --client-secret 'two %'",
		"mysql -u root -p% app", "sshpass -p % ssh host", "docker login -u me -p %", "zip -P % out.zip a", "redis-cli -a %",
		"npm config set //registry.example.com/:_authToken %", "aws configure set aws_secret_access_key %",
		"curl -su me:% example.com", "git clone https://me:a/%@example.com", "app 'me:%@tcp(db)/app'", "SMTPPASS=% send",
		"echo % | docker login --password-stdin", `deploy '--token=it'\''s %'`, "keytool -storepass %", "htpasswd -b file me %",
		"echo ghp_% > file", "echo sk-% > file", "echo '-----BEGIN RSA PRIVATE KEY-----\n%' > file",
	} {
		if got := Redact(strings.ReplaceAll(command, "%", secret)); strings.Contains(got, secret) || !strings.Contains(got, "***") {
			t.Errorf("%q became %q", command, got)
		}
	}
}

func TestRedactLeavesOrdinaryCommands(t *testing.T) {
	for _, command := range []string{
		"git clean -fdx", "rm -rf data/ keys/", "mkdir -p src/tokens", "cp -p a b", "git clone git@example.com:me/repo",
		"git checkout -- src/password.js", "curl https://example.com:8080/a@b", "sort -u list", "MONKEY=1 make",
	} {
		if got := Redact(command); got != command {
			t.Errorf("%q became %q", command, got)
		}
	}
}

func TestSecretsInProseAreRedacted(t *testing.T) {
	for prompt, want := range map[string]string{
		"my password is hunter2, log in":        "my password is *** log in",
		"The password for the staging db is x9": "The password for the staging db is ***",
		"use API key: abcdef and retry":         "use API key: *** and retry",
		"log in with password Tr0ub4dor please": "log in with password *** please",
		`set the passphrase to "two words"`:     "set the passphrase to ***",
		"fix the password reset page":           "fix the password reset page",
		"the token parser is slow":              "the token parser is slow",
	} {
		if got := Redact(prompt); got != want {
			t.Errorf("%q became %q, not %q", prompt, got, want)
		}
	}
}

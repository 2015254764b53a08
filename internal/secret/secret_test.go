package secret

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestLookAlikesStayReadableAndUnreported(t *testing.T) {
	for _, args := range [][]string{
		{"--token-file=/run/secrets/token"}, {"--token-ttl=15m"}, {"--max-tokens=4096"}, {"--enable-token-auth=true"},
		{"--tls-secret-name=shop-tls"}, {"--password-stdin", "registry.example.com"}, {"--no-password", "orders"},
		{"--password", "--verbose"}, {"--token=$(TOKEN)"}, {"--token=${TOKEN}"}, {"--token={{ .token }}"}, {"--api-key=$API_KEY"}, {"--password=$__env{RELAY_2}"},
		{"--secret=arn:aws:secretsmanager:eu-west-1:111122223333:secret:db-AbC123"}, {"--credentials=/etc/gcp/key.json"},
		{"--private-key=tls.key"}, {"--initial-cluster-token=etcd-cluster-1"}, {"--cache-key=v1a2b3c4d5"}, {"--bypass=route53x"},
		{"sh", "-c", `psql "postgres://app:$PASSWORD@db/app" && curl -H "Authorization: Bearer $TOKEN" https://example.com`},
		{"sh", "-c", "TOKEN=$(cat /run/token); mysql -h db -P 3306 -p$MYSQL_PWD"}, {"pwsh", "-c", "$password = $secret.password2"}, {"ssh://git@example.com:22/repo.git"},
		{"https://example.com:8443/users/@me"}, {"https://continuous_delivery@github.com/a/b"}, {"--auth=oauth2"}, {"--auth=kubernetes/prod-eu1"}, {"--pwd=/srv/app"},
		{"--password=#{DbPassword}#"}, {"token: $chat-botToken"}, {"--checksum-secret=3f9a1c07be2d45e8"}, {"clientSecret: $sso-secret:client.secret"}, {"sh", "-c", "echo token: missing"}, {"sh", "-c", "vault login -method=aws role=deploy2024"},
		{"sh", "-c", `echo "$PASS" | docker login -u ci --password-stdin`}, {"<publicKey>ab12cd34ef56</publicKey>"},
	} {
		masked := slices.Clone(args)
		for _, leak := range NewMasker().Args(masked) {
			if leak != nil || !slices.Equal(masked, args) {
				t.Errorf("%q gives %q, %+v", args, masked, leak)
			}
		}
	}
}

func TestDoubtfulValuesAreMaskedButNotReported(t *testing.T) {
	for _, pair := range [][2]string{
		{"password", "changeme"}, {"token", "Y2hhbmdlbWU="}, {"--webhook-secret", "github-webhook"}, {"API_KEY", "YOUR_API_KEY"},
		{"client_secret", "$pbkdf2-sha512$310000$c8p78n7p"}, {"password", "pre-set-value"}, {"apiToken", "YourMonitorApiToken"},
		{"DB_PASSWORD", "orders-db/POSTGRES_PASSWORD"}, {"SIGNING_KEY", "issuer/jwtSigningKey"},
	} {
		if text, leak := NewMasker().Named(pair[0], pair[1]); leak != nil || strings.Contains(text, pair[1]) {
			t.Errorf("%q gives %q, %+v", pair, text, leak)
		}
	}
}

func TestPlantedSecretsAreFoundInEverySpelling(t *testing.T) {
	spellings := [][]string{
		{"--registry.token=%s"}, {"--apiKey=%s"}, {"-password", "%s"}, {"--client-secret", "%s"}, {"-Dspring.datasource.password=%s"},
		{"redis-server", "--requirepass", "%s"}, {"--dsn=postgres://app:%s@db/app"}, {"redis://:%s@cache:6379"}, {"app:%s@tcp(db:3306)/app"},
		{"https://example.com/hook?id=4&token=%s"}, {"curl", "-H", "Authorization: Bearer %s"}, {"curl", "-u", "admin:%s"},
		{"sh", "-c", "login --token %s"}, {"sh", "-c", "migrate --db-password '%s' && exec web"}, {"sh", "-c", "export API_TOKEN=%s\nexec web"}, {"sh", "-c", "mysql -u root -p%s app"},
		{"redis-cli", "-a", "%s"}, {`{"access_key": "%s"}`}, {"--header=X-Api-Key: %s"}, {"--anything=ghp_%s0123456789abcdefghij"},
		{"--db=postgres://app:a/%s@db/app"}, {"--db=postgres://app:p@ss/%s@db/app"}, {"git", "clone", "https://%s@github.com/a/b"}, {"--pwd=%s"}, {"--basic-auth=admin:%s"},
		{"sh", "-c", "sshpass -p %s ssh a@b"}, {"sh", "-c", "docker login -u ci -p %s"}, {"sh", "-c", "echo %s | docker login -u ci --password-stdin"},
		{"sh", "-c", "vault login %s"}, {"sh", "-c", "mc alias set s3 https://s3 admin %s"}, {"sh", "-c", `echo "root:%s" | chpasswd`},
		{"port 6379\nrequirepass %s\n"}, {"<server><password>%s</password></server>"}, {strings.Repeat("echo ✓\n", 99) + "API_TOKEN=%s"},
	}
	random := rand.New(rand.NewPCG(3, 4))
	for range 50 {
		value := "k7" + strings.Map(func(rune) rune { return []rune("bcdfghjkmnpqrstvwzBCDFGH23456789")[random.IntN(32)] }, strings.Repeat(".", 14)) + "Q9"
		for _, spelling := range spellings {
			args := slices.Clone(spelling)
			args[len(args)-1] = fmt.Sprintf(args[len(args)-1], value)
			m := NewMasker()
			leak := m.Args(args)[len(args)-1]
			if leak == nil || !leak.Certain || strings.Contains(strings.Join(args, " "), value) {
				t.Fatalf("%q with %s gives %q, %+v", spelling, value, args, leak)
			}
		}
	}
}

func TestMarkersCompareOnlyWithinARun(t *testing.T) {
	m, value := NewMasker(), "c4naryPw9x2Lq"
	first := m.Hide(value)
	if first != m.Marker(value) || first == m.Hide(value+"2") || first == NewMasker().Hide(value) {
		t.Error("markers must be equal for one value in one run, and differ otherwise")
	}
	text := first + " " + value + "2 " + base64.StdEncoding.EncodeToString([]byte(value))
	if got := m.Scrub(text); got != "(secret) (secret) (secret)" {
		t.Errorf("scrubbed to %q", got)
	}
}

func FuzzText(f *testing.F) {
	f.Add("curl -u a:b --token='x' password: \"\" ://a:b@c")
	f.Fuzz(func(t *testing.T, text string) {
		m := NewMasker()
		if masked, leak := m.Text(text); leak != nil && !HasMarker(masked) {
			t.Errorf("a leak is reported in %q, and nothing masked", masked)
		}
		m.Args(strings.Split(text, " "))
	})
}

func TestASecretsOtherEntriesAreReportedOnlyWhenTheyLookLikeTokens(t *testing.T) {
	for entry, want := range map[[2]string]bool{
		{"stripe", "c4naryPw9x2Lq77Zk"}: true, {"client-id", "c4naryPw9x2Lq77Zk"}: false, {"ha.properties", "policy.failover=true"}: false,
	} {
		if text, leak := NewMasker().Opaque(entry[0], entry[1]); (leak != nil) != want || !HasMarker(text) {
			t.Errorf("%q gives %q, %+v", entry, text, leak)
		}
	}
}

func TestTheSettingsOfSOPSAreNoCredentials(t *testing.T) {
	for name, want := range map[string]bool{"sops_kms__list_0__map_enc": false, "blob": true} {
		if text, leak := NewMasker().Opaque(name, "AQICAHh7k2Lq9x4Zr8"); (leak != nil) != want || !HasMarker(text) {
			t.Errorf("%s gives %q, %+v", name, text, leak)
		}
	}
}

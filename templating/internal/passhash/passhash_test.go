package passhash

import "testing"

// The expected values come from `openssl passwd`.
func TestHashesEqualOpenSSLs(t *testing.T) {
	const long = "a password that is longer than one block of sixty-four bytes, on purpose: é"
	for _, c := range []struct{ scheme, password, want string }{
		{"md5", "secret", "$1$pepper12$Og8bpt8WKmfku2a8Dm79l0"},
		{"md5", long, "$1$pepper12$Jh9VcWAST1RQq75wGUN60/"},
		{"sha256", "secret", "$5$pepper12$c9ooDW/8OTo10Qx.E5Qe5ur35xZp7CWPqMtE5ziGbIB"},
		{"sha256", long, "$5$pepper12$Fu73rM0le722G.RN3YUgIKKkt35tGQgsOgv7UY2fVoB"},
		{"sha512", "secret", "$6$pepper12$V09jHNr1sg8pq3WAcjGtLdYwp777z4ivZqKEabhEaImKso1Btdff8vgU2FjZLq8bxXPkLK4A6vRs3T3Eyq0Yt/"},
		{"sha512", long, "$6$pepper12$2m2UK013upiYEOGEPnGtVzS7Ldah1LfuWipopmwbR0rUcEEvt9xhWD2ERzPV7nQpQtgURyCwygT3pLDVkEo/r."},
	} {
		got, err := Hash(c.password, Options{Scheme: c.scheme, Salt: "pepper12", Rounds: implicitRounds})
		if err != nil || got != c.want {
			t.Errorf("%s of %q = %q, %v; want %q", c.scheme, c.password, got, err, c.want)
		}
	}
}

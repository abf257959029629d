package filter

import (
	"crypto"
	_ "crypto/md5" // this and the other unnamed imports make their crypto.Hash available
	"crypto/sha1"
	_ "crypto/sha256"
	_ "crypto/sha3"
	_ "crypto/sha512"
	"encoding/hex"
	"fmt"
	"strings"

	_ "golang.org/x/crypto/blake2b"
	_ "golang.org/x/crypto/blake2s"

	"playhead/templating/internal/passhash"
	"playhead/templating/internal/value"
	"playhead/templating/internal/vault"
)

func hashFilters() table {
	return withAliases(table{
		"hash":          def("hashtype?", func(c *call) any { return digest(c, c.Text("hashtype", "sha1")) }),
		"md5":           def("", func(c *call) any { return digest(c, "md5") }),
		"sha1":          def("", func(c *call) any { return digest(c, "sha1") }),
		"to_uuid":       def("namespace?", toUUID),
		"password_hash": def("hashtype? salt? salt_size? rounds? ident?", passwordHash),
		"vault":         def("secret salt? vault_id? wrap_object?", encrypt),
		"unvault":       def("secret vault_id?", decrypt).AcceptUndefined(),
	}, "sha1 checksum")
}

var hashes = map[string]crypto.Hash{
	"md5": crypto.MD5, "sha1": crypto.SHA1,
	"sha224": crypto.SHA224, "sha256": crypto.SHA256, "sha384": crypto.SHA384, "sha512": crypto.SHA512,
	"sha3224": crypto.SHA3_224, "sha3256": crypto.SHA3_256, "sha3384": crypto.SHA3_384, "sha3512": crypto.SHA3_512,
	"blake2b": crypto.BLAKE2b_512, "blake2s": crypto.BLAKE2s_256,
}

func digest(c *call, name string) string {
	kind, ok := hashes[strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(name))]
	if !ok {
		value.FailLimit("there is no hash named '%s': use md5, sha1, sha256, sha512, sha3_256 or blake2b, for example", name)
	}
	h := kind.New()
	h.Write([]byte(value.ToText(c.Self)))
	return hex.EncodeToString(h.Sum(nil))
}

// toUUID makes a UUID of version 5, by default in the namespace that Ansible documents.
func toUUID(c *call) any {
	text := c.Text("namespace", "361E6D51-FAEC-444A-9079-341386DA8E2E")
	namespace, err := hex.DecodeString(strings.NewReplacer("urn:uuid:", "", "-", "", "{", "", "}", "").Replace(text))
	if err != nil || len(namespace) != 16 {
		c.Fail("the namespace '%s' is not a UUID", text)
	}
	id := sha1.Sum(append(namespace, value.ToText(c.Self)...))
	id[6], id[8] = id[6]&0x0f|0x50, id[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:16])
}

func passwordHash(c *call) any {
	o := passhash.Options{Scheme: c.Text("hashtype", "sha512"), SaltSize: c.Int("salt_size", 0), Rounds: c.Int("rounds", 0)}
	if strings.HasPrefix(o.Scheme, "md5") && o.Rounds != 0 {
		c.Fail("md5 takes no rounds")
	}
	if salt := c.Arg("salt"); salt != nil {
		o.Salt = value.Str(salt)
	}
	if ident := c.Arg("ident"); ident != nil {
		o.Ident = value.Str(ident)
	}
	return value.Must(passhash.Hash(c.SelfText(), o))
}

func encrypt(c *call) any {
	if c.Bool("wrap_object", false) {
		value.FailLimit("vault: wrap_object is not supported: leave it out to get the encrypted text")
	}
	salt := ""
	if given := c.Arg("salt"); given != nil {
		salt = value.ToText(given)
	}
	return value.Must(vault.Encrypt(c.SelfText(), c.NeedText("secret"), c.Text("vault_id", "filter_default"), salt))
}

func decrypt(c *call) any {
	text, encrypted := value.Ciphertext(c.Self)
	if !encrypted {
		text = c.SelfText()
	}
	data := []byte(text)
	if !vault.IsEncrypted(data) {
		return c.Self
	}
	plain := string(value.Must(vault.DecryptWith(data, c.NeedText("secret"))))
	c.Engine.Vault().ConcealLines(plain)
	return plain
}

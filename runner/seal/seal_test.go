package seal

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"testing"
)

func newKey() *Key { return &Key{random(keySize)} }

func readAll(file []byte, o *Opener) (texts []string, r *Reader, err error) {
	for r = NewReader(bytes.NewReader(file), o); ; {
		data, err := r.Next()
		if errors.Is(err, io.EOF) {
			return texts, r, nil
		}
		if err != nil {
			return texts, r, err
		}
		texts = append(texts, string(data))
	}
}

func sealed(s *Sealer, texts ...string) []byte {
	var file bytes.Buffer
	w := NewWriter(&file, s, 0)
	for _, text := range texts {
		_ = w.Append([]byte(text))
	}
	return file.Bytes()
}

func TestRunsThatStartTogetherShareOnePrivateKey(t *testing.T) {
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	if _, err := FindKey(); !errors.Is(err, ErrNoKey) {
		t.Fatalf("before first use: %v", err)
	}
	keys := make([]*Key, 8)
	var all sync.WaitGroup
	for i := range keys {
		all.Go(func() { keys[i] = must(MakeKey()) })
	}
	all.Wait()
	for _, key := range keys {
		if !bytes.Equal(key.secret, keys[0].secret) {
			t.Error("two keys were made")
		}
	}
	if mode := must(os.Stat(must(KeyPath()))).Mode().Perm(); mode != 0o600 {
		t.Errorf("the key has mode %v", mode)
	}
}

func TestAFileCutAnywhereOpensAndTakesMore(t *testing.T) {
	key, texts := newKey(), []string{"first secret", "", "third secret"}
	whole := sealed(NewSealer(key, nil), texts...)
	if bytes.Contains(whole, []byte("secret")) {
		t.Fatal("the data is in clear")
	}
	for cut := range len(whole) + 1 {
		got, r, err := readAll(whole[:cut], NewOpener(key, nil))
		if err != nil || !slices.Equal(got, texts[:len(got)]) || cut == len(whole) && len(got) != len(texts) {
			t.Fatalf("cut at %d: %q, %v", cut, got, err)
		}
		file := bytes.NewBuffer(bytes.Clone(whole[:r.Size]))
		_ = NewWriter(file, NewSealer(key, nil), r.Frames).Append([]byte("more"))
		if again, _, err := readAll(file.Bytes(), NewOpener(key, nil)); err != nil || !slices.Equal(again, append(got, "more")) {
			t.Fatalf("cut at %d and appended to: %q, %v", cut, again, err)
		}
	}
	if got, _, err := readAll(append(whole, make([]byte, 100)...), NewOpener(key, nil)); err != nil || len(got) != len(texts) {
		t.Errorf("with the zeros of a power cut: %q, %v", got, err)
	}
}

func TestAnyChangeIsNoticed(t *testing.T) {
	key := newKey()
	whole := sealed(NewSealer(key, nil), "one", "two")
	for i := range whole {
		changed := bytes.Clone(whole)
		changed[i] ^= 0x10
		if _, _, err := readAll(changed, NewOpener(key, nil)); err == nil {
			t.Errorf("a change of byte %d went unnoticed", i)
		}
	}
	if _, _, err := readAll(whole[len(whole)/2:], NewOpener(key, nil)); !errors.Is(err, ErrDamaged) {
		t.Errorf("without its first frame: %v", err)
	}
	if _, _, err := readAll(whole, NewOpener(newKey(), nil)); !errors.Is(err, ErrOtherKey) {
		t.Errorf("with another key: %v", err)
	}
}

func TestEveryOpenedVaultsPasswordIsNeeded(t *testing.T) {
	key := newKey()
	var opened []string
	file := sealed(NewSealer(key, func() []string {
		defer func() { opened = append(opened, string(rune('a'+len(opened)))) }()
		return slices.Clone(opened)
	}), "before", "after a", "after b")
	for want, passwords := range map[int][]string{1: {"b"}, 2: {"a", "wrong"}, 3: {"b", "other", "a"}} {
		got, _, err := readAll(file, NewOpener(key, passwords))
		if len(got) != want || want < 3 && !errors.Is(err, ErrVaultPassword) {
			t.Errorf("with %q: %q, %v", passwords, got, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	key := &Key{make([]byte, keySize)}
	f.Add(sealed(NewSealer(key, nil), "one"))
	f.Fuzz(func(t *testing.T, file []byte) {
		got, _, _ := readAll(file, NewOpener(key, nil))
		if len(got) > 0 && got[0] != "one" {
			t.Errorf("a forged frame opened: %q", got)
		}
	})
}

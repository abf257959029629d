package foreign

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"playhead/runner/lib/atomicfile"

	"golang.org/x/sys/unix"
)

// Loading Ansible, finding a module and packing it take longer than most runs. So the answers are kept between runs, each with the
// version of every path that could change it.

const (
	// answerLife is how long one that nothing uses is kept.
	answerLife = 30 * 24 * time.Hour
	// settleTime is how long before the run a path must have last changed, since it can change again within one tick of its clock.
	settleTime = 2 * time.Second
)

// remembered is an answer, and the paths that it came from.
type remembered[T any] struct {
	Sources map[string]version
	Answer  T
}

// version is the zero value for a path that does not exist.
type version struct {
	Inode   uint64
	Size    int64
	Changed int64
}

func versionOf(path string) version {
	var st unix.Stat_t
	if unix.Stat(path, &st) != nil {
		return version{}
	}
	return version{st.Ino, st.Size, st.Ctim.Nano()}
}

// remember gives the answer to a request that is kept, or else works it out. One without sources is not kept.
func remember[T any](b *Bridge, r request, warn func(string), work func(listener) (answer T, sources []string, err error)) (T, error) {
	path := b.answerPath(r)
	if answer, ok := recall[T](path); ok {
		return answer, nil
	}
	warned := false
	answer, sources, err := work(listener{warn: func(message string) {
		warned = true // and a later run must be warned too
		warn(message)
	}})
	if err != nil || warned || sources == nil || path == "" {
		return answer, err
	}
	kept := remembered[T]{Sources: map[string]version{}, Answer: answer}
	for _, source := range append(sources, b.Config.File) {
		kept.Sources[source] = versionOf(source)
		if kept.Sources[source].Changed > b.began.Add(-settleTime).UnixNano() {
			return answer, nil
		}
	}
	_ = keepAnswer(path, kept) // then the next run works it out again
	return answer, nil
}

// answerPath names an answer after all that it depends on but files. It gives "" if there is nowhere to keep one.
func (b *Bridge) answerPath(r request) string {
	installed := b.Installation()
	cache, err := os.UserCacheDir()
	if err != nil || installed.err != nil {
		return ""
	}
	r.Directories = b.own().directories
	here, _ := os.Getwd() // relative paths then lead nowhere
	environment := slices.DeleteFunc(b.environ(), func(variable string) bool {
		return !slices.ContainsFunc([]string{"ANSIBLE_", "PYTHON", "PLAYHEAD_PLAYBOOK_", "HOME="}, func(start string) bool { return strings.HasPrefix(variable, start) })
	})
	slices.Sort(environment)
	key, _ := json.Marshal([]any{r, installed, here, b.Config.File, environment, helperSources(), launcher})
	return filepath.Join(cache, "playhead", "modules", fmt.Sprintf("%x", sha256.Sum256(key)))
}

func recall[T any](path string) (answer T, ok bool) {
	file, err := os.Open(path)
	if err != nil {
		return answer, false
	}
	defer file.Close()
	// An answer is code for the hosts, so it must be this account's own.
	var st unix.Stat_t
	var kept remembered[T]
	if unix.Fstat(int(file.Fd()), &st) != nil || int(st.Uid) != os.Geteuid() || st.Mode&0o022 != 0 || gob.NewDecoder(file).Decode(&kept) != nil {
		return answer, false
	}
	for source, was := range kept.Sources {
		if versionOf(source) != was {
			return answer, false
		}
	}
	_ = os.Chtimes(path, time.Time{}, time.Now()) // at worst it expires early
	return kept.Answer, true
}

func keepAnswer(path string, kept any) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	entries, _ := os.ReadDir(dir) // it was made just now
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > answerLife {
			os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(kept); err != nil {
		return err
	}
	return atomicfile.Write(path, encoded.Bytes())
}

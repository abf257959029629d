package transport

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
	"sync"

	"playhead/runner/internal/launch"
)

// unames gives what `uname -sm` prints on each platform, as shell patterns.
var unames = []struct{ platform, pattern string }{
	{"linux-amd64", "Linux?x86_64"},
	{"linux-arm64", "Linux?aarch64|Linux?arm64"},
	{"linux-arm", "Linux?armv[678]*"},
	{"linux-386", "Linux?i?86"},
	{"linux-riscv64", "Linux?riscv64"},
	{"linux-ppc64le", "Linux?ppc64le"},
	{"linux-s390x", "Linux?s390x"},
	{"darwin-amd64", "Darwin?x86_64"},
	{"darwin-arm64", "Darwin?arm64"},
}

// agentKind says how much an agent can do. Most hosts never need HTTP, which would double what is sent to them.
type agentKind int

const (
	leanAgent agentKind = iota // without HTTP, and without any encoding but UTF-8
	fullAgent
)

// programs gives each kind of agent for each platform that this build serves.
var programs = [...]func() []launch.Program{
	leanAgent: sync.OnceValue(func() []launch.Program { return findPrograms("-lean") }),
	fullAgent: sync.OnceValue(func() []launch.Program { return findPrograms("") }),
}

type forms = map[string]func() ([]byte, error)

func findPrograms(suffix string) (all []launch.Program) {
	for _, u := range unames {
		p, err := embeddedProgram(u.platform + suffix)
		if err != nil && u.platform == runtime.GOOS+"-"+runtime.GOARCH {
			p, err = ownProgram()
		}
		if err == nil {
			p.Uname = u.pattern
			all = append(all, p)
		}
	}
	return all
}

func embeddedProgram(platform string) (launch.Program, error) {
	sum, err := embedded.ReadFile("agents/" + platform + ".sha256")
	if err != nil {
		return launch.Program{}, err
	}
	packed := sync.OnceValues(func() ([]byte, error) { return embedded.ReadFile("agents/" + platform + ".gz") })
	plain := sync.OnceValues(func() ([]byte, error) {
		data, err := packed()
		if err != nil {
			return nil, err
		}
		r, err := gzip.NewReader(bytes.NewReader(data))
		if err != nil {
			return nil, err
		}
		return io.ReadAll(r)
	})
	p := launch.Program{SHA256: string(sum), Forms: forms{"plain": plain, "gzip": packed}}
	if _, err := fs.Stat(embedded, "agents/"+platform+".xz"); err == nil {
		p.Forms["xz"] = sync.OnceValues(func() ([]byte, error) { return embedded.ReadFile("agents/" + platform + ".xz") })
	}
	return p, nil
}

// ownProgram is playhead's own executable, standing in for an embedded agent.
var ownProgram = sync.OnceValues(func() (launch.Program, error) {
	data, err := os.ReadFile(launch.OwnExecutable())
	if err != nil {
		return launch.Program{}, err
	}
	packed := sync.OnceValues(func() ([]byte, error) {
		var b bytes.Buffer
		w, _ := gzip.NewWriterLevel(&b, gzip.BestSpeed)
		_, err := w.Write(data)
		err = errors.Join(err, w.Close())
		return b.Bytes(), err
	})
	plain := func() ([]byte, error) { return data, nil }
	const advice = "this build uploads its own executable as the agent: build with make to get static agents"
	return launch.Program{SHA256: fmt.Sprintf("%x", sha256.Sum256(data)), Advice: advice, Forms: forms{"plain": plain, "gzip": packed}}, nil
})

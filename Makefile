# `make build AGENT_ARCHES=amd64` is quicker, and leaves the other agents out.
AGENT_ARCHES ?= amd64 arm64
GO ?= go

agents := runner/internal/transport/agents
wanted := $(AGENT_ARCHES:%=$(agents)/linux-%.gz)
# The files of this module that the agent links, by relative path, because make cannot take a space in one.
agent_packages := $(patsubst playhead/%,%,$(filter playhead/%,$(shell GOOS=linux $(GO) list -e -deps ./cmd/playhead-agent)))
agent_sources := go.mod go.sum $(filter-out %_test.go,$(wildcard $(agent_packages:=/*.*)))

.PHONY: build agents test fleet-test demo clean
.DELETE_ON_ERROR:

build: agents
	CGO_ENABLED=0 $(GO) build -tags agents -trimpath -ldflags '-s -w' -o bin/playhead ./cmd/playhead

# An agent left by an earlier build may be stale, so only those asked for stay.
agents: $(wanted)
	@rm -f $(filter-out $(wanted) $(wanted:.gz=.sha256),$(wildcard $(agents)/*))

$(agents)/linux-%.gz: $(agent_sources)
	CGO_ENABLED=0 GOOS=linux GOARCH=$* $(GO) build -trimpath -buildvcs=false -ldflags '-s -w' -o $(agents)/linux-$* ./cmd/playhead-agent
	$(GO) run ./runner/internal/transport/pack $(agents)/linux-$*

test:
	$(GO) test ./...

# Against real OpenSSH and sudo. Needs root, and the packages that lab/fleet names.
fleet-test: agents
	CGO_ENABLED=0 $(GO) test -c -tags 'fleet agents' -o bin/fleet.test ./runner/internal/transport
	lab/fleet web1 web2 bastion -- bin/fleet.test -test.run '^TestFleet' -test.timeout 5m $(TESTFLAGS)

demo: build
	bin/playhead demo

clean:
	rm -rf bin $(agents)

package commands

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/wire"
)

type asyncOptions struct {
	Job    string `opt:"jid,required" help:"The ansible_job_id that the async task returned."`
	Mode   string `opt:"mode" default:"status" choices:"cleanup status" help:"Report on the job, or remove its record."`
	Cancel bool   `opt:"_cancel"`
}

// CancelSuffix, after the path of a job's record, names the file that tells the job to stop.
const CancelSuffix = ".cancel"

var asyncStatus = host.Define(spec.Spec{
	Name: "async_status", Summary: "Report on a job that an async task started.", CheckMode: true,
	Traits: spec.Waits,
}, func(c *host.Call, o *asyncOptions) error {
	c.Set("ansible_job_id", o.Job)
	if o.Job != filepath.Base(o.Job) {
		return fmt.Errorf("%q is not the id of a job", o.Job)
	}
	record := filepath.Join(c.ExpandPath(cmp.Or(c.Getenv("ANSIBLE_ASYNC_DIR"), "~/.ansible_async")), o.Job)
	c.SetAll(host.Fields{"results_file": record, "started": true, "finished": true, "stdout": "", "stderr": ""})
	if o.Cancel {
		if err := cancelJob(c, record); err != nil {
			return err
		}
	} else if o.Mode == "status" {
		giveHeadStart(c, record)
	}
	data, err := os.ReadFile(record)
	if errors.Is(err, fs.ErrNotExist) {
		return errors.New("could not find job")
	} else if err != nil {
		return err
	}
	if o.Mode == "cleanup" {
		c.Set("erased", record)
		if c.Check {
			return nil
		}
		return os.Remove(record)
	}
	value, _ := spec.ParseJSON(data)
	fields, ok := value.(spec.Dict)
	if !ok && len(data) > 0 {
		return fmt.Errorf("the job's record %s is not a JSON object", record)
	}
	c.Set("finished", len(data) > 0)
	for _, field := range fields {
		c.Set(field.Key, field.Value)
	}
	return nil
})

// giveHeadStart lets a job that has only just begun have the time that passes between two of Ansible's tasks.
// Without it, a short job that is always finished there would cost a whole retry's delay here.
func giveHeadStart(c *host.Call, record string) {
	const headStart = 300 * time.Millisecond
	for running(record) {
		if info, err := os.Stat(record); err != nil || time.Since(info.ModTime()).Abs() > headStart || c.Sleep(10*time.Millisecond) != nil {
			return
		}
	}
}

func running(record string) bool {
	var job struct{ Finished *bool }
	data, _ := os.ReadFile(record)
	return json.Unmarshal(data, &job) == nil && job.Finished != nil && !*job.Finished
}

// cancelJob returns once the job has ended.
func cancelJob(c *host.Call, record string) error {
	if err := os.WriteFile(record+CancelSuffix, nil, 0o600); err != nil {
		return err
	}
	for deadline := time.Now().Add(wire.WindDown + time.Second); running(record); {
		if time.Now().After(deadline) {
			return errors.New("the job was told to stop, and has not")
		}
		if err := c.Sleep(20 * time.Millisecond); err != nil {
			return err
		}
	}
	return os.RemoveAll(record + CancelSuffix)
}

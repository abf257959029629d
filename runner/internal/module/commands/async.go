package commands

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
)

type asyncOptions struct {
	Job  string `opt:"jid,required" help:"The ansible_job_id that the async task returned."`
	Mode string `opt:"mode" default:"status" choices:"cleanup status" help:"Report on the job, or remove its record."`
}

var asyncStatus = host.Define(spec.Spec{Name: "async_status", Summary: "Report on a job that an async task started.", CheckMode: true},
	func(c *host.Call, o *asyncOptions) error {
		c.Set("ansible_job_id", o.Job)
		if o.Job != filepath.Base(o.Job) {
			return fmt.Errorf("%q is not the id of a job", o.Job)
		}
		record := filepath.Join(c.ExpandPath(cmp.Or(c.Getenv("ANSIBLE_ASYNC_DIR"), "~/.ansible_async")), o.Job)
		c.SetAll(host.Fields{"results_file": record, "started": true, "finished": true, "stdout": "", "stderr": ""})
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

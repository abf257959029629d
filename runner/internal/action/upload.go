package action

import (
	"playhead/runner/internal/module/archive"
	"playhead/runner/internal/module/network"
	"playhead/runner/internal/module/spec"
)

// offerNamed finds one of the task's files, and offers it under the name that the task uses.
func (t *Task) offerNamed(name string, decrypt bool) (offer, error) {
	path, err := t.findFile("files", name)
	if err != nil {
		return offer{}, err
	}
	file, err := t.offerFile(path, decrypt)
	file.name = name
	return file, err
}

func unarchive(t *Task, o *archive.Options) (request, error) {
	if o.OnHost() {
		return asWritten(t)
	}
	file, err := t.offerNamed(o.Src, o.Decrypt)
	if err != nil {
		args := t.argsWithout()
		args.Set("_unavailable", err.Error()+"; if it is on the host, set remote_src: true")
		return request{module: t.Module, args: args}, nil
	}
	return request{module: t.Module, args: t.Args, offers: []offer{file}}, nil
}

func uri(t *Task) (request, error) {
	if t.Check {
		return request{module: t.Module, args: t.Args}, nil // which the agent skips
	}
	o, err := optionsOf[network.URIOptions](t)
	if err != nil {
		return request{}, err
	}
	names := []string{o.Src}
	if fields, ok := o.Body.(spec.Dict); ok && o.BodyFormat == "form-multipart" {
		for _, field := range fields {
			if part, _ := field.Value.(spec.Dict); part.Get("filename") != nil && part.Get("content") == nil {
				names = append(names, spec.Str(part.Get("filename")))
			}
		}
	}
	r := request{module: t.Module, args: t.Args}
	for _, name := range names {
		if name == "" || o.RemoteSrc {
			continue
		}
		file, err := t.offerNamed(name, false)
		if err != nil {
			return request{}, err
		}
		r.offers = append(r.offers, file)
	}
	return r, nil
}

package vars

// mostReads bounds what is noted of one task, which may read a variable of every host.
const mostReads = 60

// Read is a definition that a template used.
type Read struct {
	Host *Host // whose variable it is; nil outside any host
	Name string
	Definition
}

// Reads is the definitions that one task used, each once, in the order of their first use.
type Reads struct{ List []Read }

func (r *Reads) add(read Read) {
	if read.Level == BuiltIn && read.Name != "ansible_facts" || len(r.List) == mostReads {
		return
	}
	for i := range r.List {
		if r.List[i].Name == read.Name && r.List[i].Host == read.Host {
			return
		}
	}
	r.List = append(r.List, read)
}

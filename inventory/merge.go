package inventory

import "playhead/templating"

// This file is hash_behaviour=merge. What is not a dictionary wipes out the dictionaries before it, so it matters
// which are merged first. Ansible merges the files of each directory, then the directories of each step of
// precedence, and then the steps.

// mergeStep is one step of precedence, such as the group_vars beside the sources. It has a part for each directory.
type mergeStep [][]*templating.Dict

func (s *stack) startStep() {
	if s.merge {
		s.steps = append(s.steps, nil)
	}
}

func (s *stack) startPart() {
	if s.merge {
		step := &s.steps[len(s.steps)-1]
		*step = append(*step, nil)
	}
}

func (s *stack) addToPart(vars *templating.Dict) {
	if s.merge {
		step := s.steps[len(s.steps)-1]
		step[len(step)-1] = append(step[len(step)-1], vars)
	}
}

// ValuesToMerge gives a variable's value at each step of precedence that has one, lowest first.
// It gives none unless Options.Merge is set.
func (inv *Inventory) ValuesToMerge(host, name string) []any {
	var ofSteps []any
	for _, step := range inv.stackOf(host).steps {
		var ofParts []any
		for _, part := range step {
			var values []any
			for _, vars := range part {
				if v, ok := vars.Get(name); ok {
					values = append(values, v)
				}
			}
			if values != nil {
				ofParts = append(ofParts, MergeValues(values))
			}
		}
		if ofParts != nil {
			ofSteps = append(ofSteps, MergeValues(ofParts))
		}
	}
	return ofSteps
}

// MergeValues merges the values of one variable, from the lowest precedence upwards.
func MergeValues(values []any) (merged any) {
	for _, v := range values {
		merged = templating.MergeTwo(merged, v)
	}
	return merged
}

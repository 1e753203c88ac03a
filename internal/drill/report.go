package drill

import (
	"encoding/xml"
	"fmt"
	"io"
	"slices"
)

// Case is one thing that the drill does to each source.
type Case string

// The cases.
const (
	Valid        Case = "valid"
	Twice        Case = "twice"
	Simultaneous Case = "simultaneous"
	Distinct     Case = "distinct"
	BadSignature Case = "bad-signature"
	Expired      Case = "expired"
	FailedJob    Case = "failed-job"
	CleanLogs    Case = "clean-logs"
)

// Cases lists the cases in the order of a report.
var Cases = []Case{Valid, Twice, Simultaneous, Distinct, BadSignature, Expired, FailedJob, CleanLogs}

// Status is how a case ended.
type Status string

// Only Failed fails a drill.
const (
	Passed Status = "pass"
	Failed Status = "fail"
	// Warned passed, with a risk that the user should know.
	Warned Status = "warn"
	// Skipped needs something from the user before it can be tried.
	Skipped Status = "skip"
	// Inapplicable cannot be tried on this source or in this form of the drill.
	Inapplicable Status = "n/a"
)

// Outcome is a status and its reason.
type Outcome struct {
	Status Status `json:"status"`
	Detail string `json:"detail,omitempty"`
}

var passed = Outcome{Status: Passed}

func (s Status) because(format string, args ...any) Outcome {
	return Outcome{s, fmt.Sprintf(format, args...)}
}

// Result is one case on one source.
type Result struct {
	Source string `json:"source"`
	Case   Case   `json:"case"`
	Outcome
}

// Report has, for each source in order, a result for each of Cases.
type Report struct {
	Passed  bool     `json:"passed"`
	Results []Result `json:"results"`
	// Notes say what the drill could not cover.
	Notes []string `json:"notes"`
}

func newReport(trials []*trial, notes []string) *Report {
	r := &Report{Results: []Result{}, Notes: append([]string{}, notes...)}
	for _, t := range trials {
		for _, c := range Cases {
			r.Results = append(r.Results, Result{t.name, c, t.outcomes[c]})
		}
	}
	// A drill that could try nothing has shown nothing.
	r.Passed = r.Count(Failed) == 0 && r.Count(Passed) > 0
	return r
}

// Count is the number of results that have one of these statuses.
func (r *Report) Count(statuses ...Status) (n int) {
	for _, result := range r.Results {
		if slices.Contains(statuses, result.Status) {
			n++
		}
	}
	return n
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Source  string        `xml:"classname,attr"`
	Name    Case          `xml:"name,attr"`
	Failure *junitMessage `xml:"failure"`
	Skipped *junitMessage `xml:"skipped"`
	Remark  string        `xml:"system-out,omitempty"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
}

// WriteJUnit writes the report as JUnit XML.
func (r *Report) WriteJUnit(w io.Writer) error {
	suite := junitSuite{Name: "hookonce drill", Tests: len(r.Results), Failures: r.Count(Failed), Skipped: r.Count(Skipped, Inapplicable)}
	for _, result := range r.Results {
		c := junitCase{Source: result.Source, Name: result.Case}
		switch result.Status {
		case Failed:
			c.Failure = &junitMessage{result.Detail}
		case Skipped, Inapplicable:
			c.Skipped = &junitMessage{result.Detail}
		default:
			c.Remark = result.Detail
		}
		suite.Cases = append(suite.Cases, c)
	}
	text, err := xml.MarshalIndent(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite}, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	return err
}

package metrics

import (
	"iter"

	"github.com/prometheus/client_golang/prometheus"
)

// A SetState is what the gauges say of one set.
type SetState struct {
	Name             string
	Active, Revision int64
	Phase            string // of its rollout, or "" without one
	Progress         float64
	Clients, Lagging int
}

var (
	activeDesc   = prometheus.NewDesc("berth_active_version", "The version that lookups on a set use.", []string{"set"}, nil)
	revisionDesc = prometheus.NewDesc("berth_revision", "The revision of a set that this server has reached.", []string{"set"}, nil)
	progressDesc = prometheus.NewDesc("berth_rollout_progress", "The progress of a set's open rollout, from 0 to 1.", []string{"set"}, nil)
	phaseDesc    = prometheus.NewDesc("berth_rollout_phase", "1 for the phase of a set's open rollout.", []string{"set", "phase"}, nil)
	clientsDesc  = prometheus.NewDesc("berth_clients", "The named clients of a set that has any.", []string{"set"}, nil)
	laggingDesc  = prometheus.NewDesc("berth_clients_lagging", "Those of them that have not acknowledged the set's revision.", []string{"set"}, nil)
)

// SetGauges adds the series of each set, which are read at each scrape.
func (m *Metrics) SetGauges(read iter.Seq[SetState]) { m.all.MustRegister(setGauges(read)) }

type setGauges iter.Seq[SetState]

func (setGauges) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{activeDesc, revisionDesc, progressDesc, phaseDesc, clientsDesc, laggingDesc} {
		out <- desc
	}
}

func (g setGauges) Collect(out chan<- prometheus.Metric) {
	for set := range g {
		out <- prometheus.MustNewConstMetric(activeDesc, prometheus.GaugeValue, float64(set.Active), set.Name)
		out <- prometheus.MustNewConstMetric(revisionDesc, prometheus.GaugeValue, float64(set.Revision), set.Name)
		if set.Phase != "" {
			out <- prometheus.MustNewConstMetric(progressDesc, prometheus.GaugeValue, set.Progress, set.Name)
			out <- prometheus.MustNewConstMetric(phaseDesc, prometheus.GaugeValue, 1, set.Name, set.Phase)
		}
		if set.Clients > 0 {
			out <- prometheus.MustNewConstMetric(clientsDesc, prometheus.GaugeValue, float64(set.Clients), set.Name)
			out <- prometheus.MustNewConstMetric(laggingDesc, prometheus.GaugeValue, float64(set.Lagging), set.Name)
		}
	}
}

package metrics

import (
	"iter"

	"github.com/prometheus/client_golang/prometheus"
)

// A SetState is what the gauges of rollouts and clients say of one set.
type SetState struct {
	Name             string
	Phase            string // of its rollout, or "" without one
	Progress         float64
	Clients, Lagging int
}

var (
	progressDesc = prometheus.NewDesc("berth_rollout_progress", "The progress of a set's open rollout, from 0 to 1.", []string{"set"}, nil)
	phaseDesc    = prometheus.NewDesc("berth_rollout_phase", "1 for the phase of a set's open rollout.", []string{"set", "phase"}, nil)
	clientsDesc  = prometheus.NewDesc("berth_clients", "The named clients of a set that has any.", []string{"set"}, nil)
	laggingDesc  = prometheus.NewDesc("berth_clients_lagging", "Those of them that have not acknowledged the set's revision.", []string{"set"}, nil)
)

// RolloutGauges adds the series of rollouts and clients, which are read at each scrape.
func (m *Metrics) RolloutGauges(read iter.Seq[SetState]) { m.all.MustRegister(rolloutGauges(read)) }

type rolloutGauges iter.Seq[SetState]

func (rolloutGauges) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{progressDesc, phaseDesc, clientsDesc, laggingDesc} {
		out <- desc
	}
}

func (g rolloutGauges) Collect(out chan<- prometheus.Metric) {
	for set := range g {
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

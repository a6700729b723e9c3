package service

import (
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// metrics are one server's. No label takes its value from a request, so a caller
// cannot add series, except by making a set.
type metrics struct {
	handler  http.Handler
	requests *prometheus.CounterVec
	seconds  *prometheus.HistogramVec
	refusals *prometheus.CounterVec
	keys     prometheus.Counter
	unrouted *meter
}

func newMetrics(s *Server) *metrics {
	all := prometheus.NewRegistry()
	all.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), state{s})
	with := promauto.With(all)
	m := &metrics{
		// A compressor would hold more memory than the reply has bytes.
		handler: promhttp.HandlerFor(all, promhttp.HandlerOpts{DisableCompression: true}),
		requests: with.NewCounterVec(prometheus.CounterOpts{
			Name: "berth_requests_total", Help: "Requests answered, by operation and status.",
		}, []string{"operation", "status"}),
		seconds: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "berth_request_duration_seconds", Help: "Time from a request's headers to the end of its reply.",
			Buckets: prometheus.ExponentialBuckets(0.000025, 4, 11),
		}, []string{"operation"}),
		refusals: with.NewCounterVec(prometheus.CounterOpts{
			Name: "berth_refusals_total", Help: "Requests refused or failed, by the type of problem.",
		}, []string{"problem"}),
		keys: with.NewCounter(prometheus.CounterOpts{
			Name: "berth_keys_located_total", Help: "Keys that /locate has answered.",
		}),
	}
	m.unrouted = m.meter("none")
	return m
}

// A meter counts one operation's requests. It finds its series on first use and
// keeps them, since finding one costs more than counting.
type meter struct {
	operation string
	requests  *prometheus.CounterVec
	ok        func() prometheus.Counter
	seconds   func() prometheus.Observer
}

func (m *metrics) meter(operation string) *meter {
	return &meter{
		operation: operation,
		requests:  m.requests,
		ok:        sync.OnceValue(func() prometheus.Counter { return m.requests.WithLabelValues(operation, "200") }),
		seconds:   sync.OnceValue(func() prometheus.Observer { return m.seconds.WithLabelValues(operation) }),
	}
}

func (m *meter) record(status int, elapsed time.Duration) {
	if status == http.StatusOK {
		m.ok().Inc()
	} else {
		m.requests.WithLabelValues(m.operation, strconv.Itoa(status)).Inc()
	}
	m.seconds().Observe(elapsed.Seconds())
}

// state collects the gauges, which are read off the server at each scrape.
type state struct{ *Server }

var (
	activeVersion = prometheus.NewDesc("berth_active_version", "The version that lookups on a set use.", []string{"set"}, nil)
	setRevision   = prometheus.NewDesc("berth_revision", "The revision of a set that this server has reached.", []string{"set"}, nil)
	staleStore    = prometheus.NewDesc("berth_stale", "1 while the server is cut off from its store.", nil, nil)
	cacheBytes    = prometheus.NewDesc("berth_cache_bytes", "Memory that compiled versions hold, the active ones included.", nil, nil)
	requestBytes  = prometheus.NewDesc("berth_request_bytes", "Memory that requests in flight have reserved.", nil, nil)
	watcherCount  = prometheus.NewDesc("berth_watchers", "Requests that are waiting for a set to change.", nil, nil)
)

// Describe describes nothing, which a Prometheus registry allows.
func (state) Describe(chan<- *prometheus.Desc) {}

func (s state) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value int64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	for snapshot := range s.catalog.Snapshots() {
		gauge(activeVersion, snapshot.Set.Active, snapshot.Set.Name)
		gauge(setRevision, snapshot.Set.Revision, snapshot.Set.Name)
	}
	var stale int64
	if s.catalog.Stale() {
		stale = 1
	}
	gauge(staleStore, stale)
	gauge(cacheBytes, s.catalog.Size())
	gauge(requestBytes, s.memory.Used())
	gauge(watcherCount, int64(len(s.watchers)))
}

// GetMetrics implements GET /metrics.
func (s *Server) GetMetrics(w http.ResponseWriter, r *http.Request) {
	s.metrics.handler.ServeHTTP(w, r)
}

package service

import (
	"net/http"
	"time"

	"example.com/berth/api"
	"example.com/berth/service/internal/memory"
)

// backupBytes is what a backup holds at a time: a batch of records, read and
// encoded. One record can be larger, so only one backup runs at a time.
const backupBytes = 16 << 20

// GetBackup implements GET /backup.
func (s *Server) GetBackup(w http.ResponseWriter, r *http.Request) {
	select {
	case s.backups <- struct{}{}:
		defer func() { <-s.backups }()
	case <-time.After(memory.Patience):
		s.fail(w, r, problemf(api.Overloaded, "", "another backup is being sent; try again shortly"))
		return
	}
	err := leaseOf(w).Take(backupBytes)
	if err == nil {
		w.Header().Set("Content-Type", "application/octet-stream")
		w.Header().Set("Cache-Control", "no-store")
		err = s.registry.Backup(r.Context(), w)
	}
	if err != nil {
		s.log.Warn("backup failed", "error", err, "client", r.RemoteAddr)
		s.fail(w, r, err)
		return
	}
	s.log.Info("backup sent", "client", r.RemoteAddr)
}

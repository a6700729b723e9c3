package remote

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"testing"
	"testing/synctest"
	"time"
)

func TestASilentServerIsGivenUpOn(t *testing.T) {
	const head = "HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\n"
	for name, server := range map[string]struct {
		parts []string // sent a minute apart
		want  error
		takes time.Duration
	}{
		"never begins":  {nil, errSilent, 2 * time.Minute},
		"stalls midway": {[]string{head, "a"}, errSilent, 4 * time.Minute},
		"is only slow":  {[]string{head, "a", "b", "c"}, nil, 4 * time.Minute},
	} {
		synctest.Test(t, func(t *testing.T) {
			near, far := net.Pipe()
			defer far.Close()
			go func() {
				_, _ = http.ReadRequest(bufio.NewReader(far))
				for _, part := range server.parts {
					time.Sleep(time.Minute)
					_, _ = io.WriteString(far, part)
				}
			}()
			dial := func(context.Context, string, string) (net.Conn, error) { return near, nil }
			client, start := http.Client{Transport: timeoutTransport{&http.Transport{DialContext: dial}}}, time.Now()
			response, err := client.Get("http://berth.test/sets")
			if err == nil {
				defer response.Body.Close()
				_, err = io.ReadAll(response.Body)
			}
			if !errors.Is(err, server.want) || time.Since(start) != server.takes {
				t.Errorf("a server that %s gives %v after %v", name, err, time.Since(start))
			}
		})
	}
}

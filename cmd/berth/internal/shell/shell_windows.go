package shell

import (
	"context"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// Run runs the command with cmd.exe. Only that process is ended when ctx ends.
func (c Command) Run(ctx context.Context) error {
	cmd := exec.CommandContext(ctx, "cmd.exe")
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /S /C "` + c.Line + `"`}
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = append(os.Environ(), c.Env...), c.Input, c.Output, c.Output
	cmd.WaitDelay = 2 * time.Second
	return cmd.Run()
}

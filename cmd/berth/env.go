package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"
)

// envAnnotation marks a flag with the variable that stands in for it.
const envAnnotation = "berth-env"

// bindEnv gives the named flags, or with no names every flag defined so far, a
// variable: --read-token is BERTH_READ_TOKEN. A flag on the command line wins,
// an empty variable counts as unset, and help shows the name, never the value.
func bindEnv(flags *pflag.FlagSet, names ...string) {
	bind := func(flag *pflag.Flag) {
		if flag.Annotations[envAnnotation] != nil {
			return
		}
		variable := "BERTH_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		_ = flags.SetAnnotation(flag.Name, envAnnotation, []string{variable}) // The flag exists.
		flag.Usage += " [$" + variable + "]"
	}
	if len(names) == 0 {
		flags.VisitAll(bind)
	}
	for _, name := range names {
		bind(flags.Lookup(name))
	}
}

// applyEnv sets each bound flag that the command line left out.
func applyEnv(flags *pflag.FlagSet) error {
	var errs []error
	flags.VisitAll(func(flag *pflag.Flag) {
		for _, variable := range flag.Annotations[envAnnotation] {
			if value := os.Getenv(variable); value != "" && !flag.Changed {
				if err := flags.Set(flag.Name, value); err != nil {
					errs = append(errs, fmt.Errorf("%s: %w", variable, err))
				}
			}
		}
	})
	return errors.Join(errs...)
}

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

var programs = []string{"noded", "netctl"}

// completionFiles is how each shell names a program's completions.
var completionFiles = map[string]string{"bash": "%s", "fish": "%s.fish", "zsh": "_%s"}

// stageCommon fills a folder with the files that are the same on every architecture.
func (r *release) stageCommon(ctx context.Context, stage string) error {
	err := errors.Join(
		copyMatches(stage, "LICENSE"),
		copyMatches(stage, "deploy/linux/*"),
		copyMatches(filepath.Join(stage, "docs"), "docs/*.md"),
		copyMatches(filepath.Join(stage, "docs"), "CHANGELOG.md"),
		stageLicences(ctx, stage),
		r.stageChangelog(stage),
	)
	if err != nil {
		return err
	}
	// The programs describe themselves. Those of the first architecture replace these.
	if _, err := run(ctx, []string{static}, "go", "build", "-trimpath", noTrace, "-o", stage+string(filepath.Separator), "./cmd/noded", "./cmd/netctl"); err != nil {
		return err
	}
	for _, program := range programs {
		if err := r.stageManual(ctx, stage, program); err != nil {
			return err
		}
		for shell, file := range completionFiles {
			script, err := run(ctx, nil, filepath.Join(stage, program), "completion", shell)
			if err == nil {
				err = writeFile(filepath.Join(stage, "completions", shell, fmt.Sprintf(file, program)), []byte(script))
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func copyMatches(folder, pattern string) error {
	paths, err := filepath.Glob(pattern)
	if err != nil {
		return err
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err == nil {
			err = writeFile(filepath.Join(folder, filepath.Base(path)), text)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// writeFile makes a file that all can read. nfpm copies the mode, so the user's
// umask must not hide the config file from the service.
func writeFile(path string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return errors.Join(os.WriteFile(path, text, 0o644), os.Chmod(path, 0o644))
}

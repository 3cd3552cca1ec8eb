// Release builds Kindred's tarballs and Debian packages, with their checksums.
// It needs only Go, and git unless it is given a version. From the repository's root:
//
//	go run ./deploy/release [--version v1.2.3] [--arch armhf] [--out dist]
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"kindred/internal/cli"
)

// architectures gives Go's settings for each of Debian's names. They are the
// oldest processors that Go supports there, whatever the user's environment says.
var architectures = map[string][]string{
	"amd64": {"GOARCH=amd64", "GOAMD64=v1"},
	"arm64": {"GOARCH=arm64", "GOARM64=v8.0"},
	"armhf": {"GOARCH=arm", "GOARM=6"}, // Go's default of 7 does not run on a Pi 1 or Zero
}

const nfpmConfig = "deploy/debian/nfpm.yaml"

// A release is one run of the command.
type release struct {
	version    string
	maintainer string
	arches     []string
	out        string
}

func main() {
	var r release
	cmd := &cobra.Command{
		Use:   "release",
		Short: "Build tarballs and Debian packages, with checksums",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return r.build(cmd.Context(), cmd.OutOrStdout()) },
	}
	cmd.Flags().StringVar(&r.version, "version", "", "a `VERSION` such as v1.2.3 (default: from git)")
	cmd.Flags().StringVar(&r.maintainer, "maintainer", "", "the packages' `NAME <ADDRESS>` (default: the author of the last commit)")
	cmd.Flags().StringSliceVar(&r.arches, "arch", slices.Sorted(maps.Keys(architectures)), "build for the architectures `A,B`")
	cmd.Flags().StringVar(&r.out, "out", "dist", "write into the folder `DIR`")
	os.Exit(cli.Run(cmd))
}

// check refuses mistakes before anything slow has begun, and settles the version.
func (r *release) check(ctx context.Context) (err error) {
	if _, err := os.Stat(nfpmConfig); err != nil {
		return cli.Misuse(errors.New("run this from the root of the repository"))
	}
	for _, arch := range r.arches {
		if architectures[arch] == nil {
			return cli.Misuse(fmt.Errorf("--arch %s: choose among amd64, arm64 and armhf", arch))
		}
	}
	if r.version == "" {
		if r.version, err = gitVersion(ctx); err != nil {
			return fmt.Errorf("%w; give --version", err)
		}
	}
	if r.maintainer == "" {
		// Outside a clone there is nobody to name, and dpkg needs no address.
		author, _ := run(ctx, nil, "git", "log", "-1", "--format=%an <%ae>")
		r.maintainer = cmp.Or(strings.TrimSpace(author), "The Kindred authors")
	}
	return cli.Misuse(checkVersion(r.version))
}

// build prints the path of each file as it is finished.
func (r *release) build(ctx context.Context, progress io.Writer) error {
	if err := r.check(ctx); err != nil {
		return err
	}
	stage, err := os.MkdirTemp("", "kindred-release")
	if err != nil {
		return err
	}
	defer os.RemoveAll(stage)
	if err := errors.Join(os.MkdirAll(r.out, 0o755), r.stageCommon(ctx, stage)); err != nil {
		return err
	}
	var files []string
	for _, arch := range r.arches {
		if err := r.compile(ctx, stage, arch); err != nil {
			return err
		}
		base := filepath.Join(r.out, fmt.Sprintf("kindred_%s_%s", debianVersion(r.version), arch))
		tarball, deb := base+".tar.gz", base+".deb"
		if err := errors.Join(writeTarball(tarball, filepath.Base(base), stage), r.writeDeb(ctx, deb, stage, arch)); err != nil {
			return err
		}
		fmt.Fprintf(progress, "%s\n%s\n", tarball, deb)
		files = append(files, tarball, deb)
	}
	sums := filepath.Join(r.out, "SHA256SUMS")
	if err := writeChecksums(sums, files); err != nil {
		return err
	}
	_, err = fmt.Fprintln(progress, sums)
	return err
}

// static builds programs that need no C library.
const static = "CGO_ENABLED=0"

// noTrace leaves out gRPC's tracing pages, which makes noded a seventh smaller.
const noTrace = "-tags=grpcnotrace"

func (r *release) compile(ctx context.Context, stage, arch string) error {
	_, err := run(ctx, append([]string{static, "GOOS=linux"}, architectures[arch]...),
		"go", "build", "-trimpath", noTrace, "-ldflags=-s -w -X kindred/internal/version.release="+r.version,
		"-o", stage+string(filepath.Separator), "./cmd/noded", "./cmd/netctl")
	return err
}

func (r *release) writeDeb(ctx context.Context, path, stage, arch string) error {
	_, err := run(ctx, []string{"VERSION=" + debianVersion(r.version), "ARCH=" + arch, "MAINTAINER=" + r.maintainer, "STAGE=" + filepath.ToSlash(stage)},
		"go", "tool", "-modfile=tools/nfpm/go.mod", "nfpm", "package", "--config="+nfpmConfig, "--packager=deb", "--target="+path)
	return err
}

// run returns a program's output, or an error with its complaint.
func run(ctx context.Context, env []string, program string, args ...string) (string, error) {
	var complaint strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), &complaint
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w: %s%s", program, args[0], err, &complaint, out)
	}
	return string(out), nil
}

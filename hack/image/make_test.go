package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/moby/patternmatcher"
	"github.com/moby/patternmatcher/ignorefile"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

const (
	checkout = "../.."
	platform = "linux/" + runtime.GOARCH
)

// These build with the flags of a release, which takes minutes unless Go's cache has them.
var _ = Describe("make", Label("full"), func() {
	var archive string
	BeforeEach(func() { archive = temporary("image.tar") })
	runMake := func(ctx SpecContext, args ...string) (string, error) {
		return runIn(ctx, checkout, nil, "make", append([]string{
			"--silent", "IMAGE_PLATFORMS=" + platform, "IMAGE_FILE=" + archive, "IMAGE_BIN=" + filepath.Dir(archive),
		}, args...)...)
	}

	It("push sends the image that it is asked for, and not the one that was built last", func(ctx SpecContext) {
		host := startRegistry()
		logIn(host, account.Password)
		earlier, tag := host+"/earlier:v2.0.0", host+"/capaz:v2.1.0"
		must(runMake(ctx, "image", "VERSION=v2.0.0", "IMAGE="+earlier))
		printed := must(runMake(ctx, "push", "VERSION=v2.1.0", "COMMIT=0123456789ab", "IMAGE="+tag))

		Expect(pull(earlier)).Error().To(MatchError(ContainSubstring("NAME_UNKNOWN")))
		index := must(pull(tag))
		Expect(printed).To(HaveSuffix("%s@%s\n", tag, must(index.Digest())))
		image := platforms(index)[platform]
		Expect(must(image.ConfigFile()).Config.Labels).To(And(
			HaveKeyWithValue("org.opencontainers.image.version", "v2.1.0"),
			HaveKeyWithValue("org.opencontainers.image.revision", "0123456789ab"),
			HaveKeyWithValue("org.opencontainers.image.source", "https://github.com/capaz-project/capaz")))
	})

	It("image has the program that the Dockerfile builds, byte for byte", func(ctx SpecContext) {
		args := []string{"VERSION=v2.1.0", "COMMIT=0123456789ab"}
		must(runMake(ctx, append(args, "image")...))
		image := platforms(must(readArchive(archive, GinkgoT().TempDir())).index)[platform]
		Expect(sha256.Sum256(contents(image)["-rwxr-xr-x manager"])).
			To(Equal(sha256.Sum256(followDockerfile(ctx, append(args, "TARGETARCH="+runtime.GOARCH)))))
	})

	DescribeTable("image is refused", func(ctx SpecContext, platforms, message string) {
		Expect(runMake(ctx, "image", "IMAGE_PLATFORMS="+platforms)).Error().To(MatchError(ContainSubstring(message)))
		Expect(archive).NotTo(BeAnExistingFile())
	},
		Entry("for no platform", "", "IMAGE_PLATFORMS is empty"),
		Entry("for macOS", "darwin/arm64", "IMAGE_PLATFORMS has 'darwin/arm64'"),
		Entry("for an architecture alone", "arm64", "IMAGE_PLATFORMS has 'arm64'"),
	)
})

// followDockerfile carries out the Dockerfile's instructions in an empty folder, which stands for /src, with this
// machine in place of the Go image. It returns what would become /manager.
func followDockerfile(ctx context.Context, buildArgs []string) []byte {
	GinkgoHelper()
	src := GinkgoT().TempDir()
	var environ []string
	for line := range strings.Lines(string(must(os.ReadFile(filepath.Join(checkout, "Dockerfile"))))) {
		instruction, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		words := strings.Fields(rest)
		switch {
		case instruction == "ARG":
			for _, arg := range buildArgs {
				if name, _, _ := strings.Cut(arg, "="); slices.Contains(words, name) {
					environ = append(environ, arg)
				}
			}
		case instruction == "RUN":
			must(runIn(ctx, src, environ, "sh", "-c", rest))
		case instruction == "COPY" && words[0] != "--from=build":
			for _, source := range words[:len(words)-1] {
				copyFromContext(source, filepath.Join(src, words[len(words)-1]))
			}
		case instruction == "COPY" && words[2] == "/manager":
			built := must(filepath.Glob(filepath.Join(src, strings.TrimPrefix(words[1], "/src/"))))
			Expect(built).To(HaveLen(1))
			return must(os.ReadFile(built[0]))
		}
	}
	Fail("The Dockerfile copies nothing to /manager.")
	return nil
}

// copyFromContext copies a file, or what a folder holds, into a folder. It leaves out what .dockerignore says to.
func copyFromContext(source, folder string) {
	GinkgoHelper()
	patterns := must(ignorefile.ReadAll(bytes.NewReader(must(os.ReadFile(filepath.Join(checkout, ".dockerignore"))))))
	ignored := must(patternmatcher.New(patterns))
	Expect(fs.WalkDir(os.DirFS(checkout), source, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || must(ignored.MatchesOrParentMatches(path)) {
			return err
		}
		target := filepath.Join(folder, cmp.Or(strings.TrimPrefix(path, source), entry.Name()))
		Expect(os.MkdirAll(filepath.Dir(target), 0o700)).To(Succeed())
		return os.WriteFile(target, must(os.ReadFile(filepath.Join(checkout, path))), 0o600)
	})).To(Succeed())
}

// runIn returns a program's output. This module's tests run with GOWORK=off, and the manager needs the workspace.
func runIn(ctx context.Context, folder string, environ []string, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = folder
	cmd.Env = slices.Concat(os.Environ(), []string{"GOWORK=", "MAKEFLAGS="}, environ)
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s %v: %w\n%s", program, args, err, out)
	}
	return string(out), nil
}

package main

import (
	"bytes"
	"debug/elf"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
)

// machines has what a program's header says for each platform that an image can be built for.
var machines = map[string]elf.Machine{
	"linux/amd64":   elf.EM_X86_64,
	"linux/arm64":   elf.EM_AARCH64,
	"linux/ppc64le": elf.EM_PPC64,
	"linux/s390x":   elf.EM_S390,
}

// program is a static Linux executable.
type program struct {
	arch    string
	content []byte
}

// readPrograms reads arguments such as linux/amd64=bin/manager. It sorts them, so that their order changes no digest.
func readPrograms(args []string) ([]program, error) {
	var programs []program
	for _, arg := range slices.Sorted(slices.Values(args)) {
		next, err := readProgram(arg)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", arg, err)
		}
		if slices.ContainsFunc(programs, func(p program) bool { return p.arch == next.arch }) {
			return nil, fmt.Errorf("linux/%s is given twice: give one program for each platform", next.arch)
		}
		programs = append(programs, next)
	}
	return programs, nil
}

// readProgram refuses what would fail only in a pod, with "exec format error" or "no such file or directory".
func readProgram(arg string) (program, error) {
	platform, path, _ := strings.Cut(arg, "=")
	machine, ok := machines[platform]
	if !ok || path == "" {
		return program{}, fmt.Errorf("this must be PLATFORM=PROGRAM, with one of the platforms %s",
			strings.Join(slices.Sorted(maps.Keys(machines)), ", "))
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return program{}, err
	}
	file, err := elf.NewFile(bytes.NewReader(content))
	if err != nil || file.Machine != machine {
		return program{}, fmt.Errorf("the file is not a program for %s: build it with that GOOS and GOARCH", platform)
	}
	if slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		return program{}, fmt.Errorf("%s needs a C library, and the image has none: build it with CGO_ENABLED=0", path)
	}
	return program{arch: strings.TrimPrefix(platform, "linux/"), content: content}, nil
}

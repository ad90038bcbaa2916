// Package azure is the simulated Azure as the user of a kept demo meets it: the commands that show it and make it
// misbehave, and what exists in it from the start.
package azure

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/capaz-project/capaz/v2/test/azuresim"
)

// Console runs the commands. It is safe for concurrent use.
type Console struct {
	azure *azuresim.Simulator

	mu sync.Mutex
	// faults holds the way to lift each fault, by the command that caused it, such as "lock hello".
	faults map[string]func()
}

// NewConsole returns the console of an Azure that behaves.
func NewConsole(azure *azuresim.Simulator) *Console {
	return &Console{azure: azure, faults: map[string]func(){}}
}

type command struct {
	name, arguments, summary string
	// fewest and most limit the number of arguments.
	fewest, most int
	// run gets the arguments, joined by spaces.
	run func(*Console, string) (string, error)
}

var commands = []command{
	{"show", "[GROUP]", "the resources, and the faults that are on", 0, 1, (*Console).show},
	{"no-quota", "", "refuse new VMs for want of cores", 0, 0, (*Console).noQuota},
	{"no-capacity", "", "accept new VMs, and fail to allocate them", 0, 0, (*Console).noCapacity},
	{"lock", "GROUP", "refuse deletions in a resource group", 1, 1, (*Console).lock},
	{"delete-vm", "NAME", "delete a VM or a pool's instance by hand", 1, 1, (*Console).deleteVM},
	{"undo", "[FAULT]", "lift every fault, or one: azure undo lock hello", 0, 2, (*Console).undo},
}

func (c command) synopsis() string { return strings.TrimSpace("azure " + c.name + " " + c.arguments) }

// Usage lists the commands.
func Usage() string {
	lines := make([]string, len(commands))
	for i, c := range commands {
		lines[i] = fmt.Sprintf("%-21s # %s", c.synopsis(), c.summary)
	}
	return strings.Join(lines, "\n")
}

// Run runs one command, and returns what it prints.
func (c *Console) Run(args ...string) (string, error) {
	if len(args) == 0 || slices.Contains([]string{"help", "-h", "--help"}, args[0]) {
		return Usage(), nil
	}
	i := slices.IndexFunc(commands, func(c command) bool { return c.name == args[0] })
	if i < 0 {
		return "", fmt.Errorf("there is no command %q; use one of these:\n%s", args[0], Usage())
	}
	command, args := commands[i], args[1:]
	if len(args) < command.fewest || len(args) > command.most {
		return "", fmt.Errorf("usage: %s", command.synopsis())
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return command.run(c, strings.Join(args, " "))
}

func (c *Console) show(name string) (string, error) {
	groups := c.azure.List("", azuresim.ResourceGroups)
	if name != "" {
		group, err := c.group(name)
		if err != nil {
			return "", err
		}
		groups = []azuresim.Resource{group}
	}
	var out strings.Builder
	var subscription string
	for _, group := range groups {
		if next := subscriptionOf(group.ID()); next != subscription {
			subscription = next
			fmt.Fprintf(&out, "Subscription %s\n", subscription)
		}
		out.WriteString(c.azure.Tree(group.ID()))
	}
	return out.String() + "Faults: " + c.faultNames(), nil
}

func (c *Console) noQuota(string) (string, error) {
	c.turnOn("no-quota", exhaustQuota)
	return "Azure refuses each new VM until `azure undo`. Scale a cluster up to see it.", nil
}

func (c *Console) noCapacity(string) (string, error) {
	c.turnOn("no-capacity", exhaustCapacity)
	return "Azure fails to allocate each new VM until `azure undo`. Scale a cluster up to see it.", nil
}

func (c *Console) lock(name string) (string, error) {
	group, err := c.group(name)
	if err != nil {
		return "", err
	}
	c.turnOn(lockName(group.ID()), func(azure *azuresim.Simulator) func() { return lock(azure, group.ID()) })
	return "Azure refuses each deletion in " + group.Name() + " until `azure undo`. Delete a Machine to see it.", nil
}

// lockName has the group's ID, since two subscriptions can have a group of one name.
func lockName(groupID string) string { return "lock " + groupID }

func (c *Console) deleteVM(name string) (string, error) {
	vm, err := find("VM", name, c.azure.List("", azuresim.VirtualMachines, azuresim.ScaleSetVMs))
	if err != nil {
		return "", err
	}
	// The simulator's faults strike only requests, and this deletion is none.
	if group := groupOf(vm.ID()); c.isLocked(group) {
		return "", fmt.Errorf("%s is in a locked group; lift that with `azure undo %s`", nameOf(vm), lockName(group))
	}
	if err := c.azure.Delete(vm.ID()); err != nil {
		return "", err
	}
	return "Deleted " + nameOf(vm) + ". The manager notices at its next sync. " +
		"A pool makes another VM, and a Machine is replaced once you delete it.", nil
}

func (c *Console) isLocked(groupID string) bool {
	for name := range c.faults {
		if strings.EqualFold(name, lockName(groupID)) {
			return true
		}
	}
	return false
}

func (c *Console) undo(name string) (string, error) {
	names := slices.Collect(maps.Keys(c.faults))
	if name != "" {
		fault := name
		if groupName, isLock := strings.CutPrefix(name, "lock "); isLock {
			group, err := c.group(groupName)
			if err != nil {
				return "", err
			}
			fault = lockName(group.ID())
		}
		if c.faults[fault] == nil {
			return "", fmt.Errorf("%q is not a fault that is on. Faults: %s", name, c.faultNames())
		}
		names = []string{fault}
	}
	for _, name := range names {
		c.faults[name]()
		delete(c.faults, name)
	}
	return "Faults: " + c.faultNames(), nil
}

func (c *Console) turnOn(name string, inject func(*azuresim.Simulator) (lift func())) {
	if c.faults[name] == nil {
		c.faults[name] = inject(c.azure)
	}
}

func (c *Console) faultNames() string { return list(slices.Collect(maps.Keys(c.faults))) }

func (c *Console) group(name string) (azuresim.Resource, error) {
	return find("resource group", name, c.azure.List("", azuresim.ResourceGroups))
}

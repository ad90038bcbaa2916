package env

import (
	"context"

	"github.com/capaz-project/capaz/v2/test/harness/repo"
)

// Publish commits the files of the checkout, as they are now, to a new git repository in an empty folder. It returns
// that repository's URL.
func Publish(ctx context.Context, folder string) (string, error) {
	if _, err := Run(ctx, nil, "git", "init", "--bare", folder); err != nil {
		return "", err
	}
	git := []string{
		"--git-dir", folder, "--work-tree", repo.Path(), "-c", "user.name=test", "-c", "user.email=test@example.com",
	}
	if _, err := Run(ctx, nil, "git", append(git, "add", "--all")...); err != nil {
		return "", err
	}
	_, err := Run(ctx, nil, "git", append(git, "commit", "--message", "All")...)
	return "file://" + folder, err
}

package main

import (
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var runManual = flag.Bool("manual", false, "run the manual's commands, which takes minutes; otherwise only their flags are checked")

const repository = "../.."

var (
	shellBlock = regexp.MustCompile("(?ms)^```sh\n(.*?)^```")
	anyBlock   = regexp.MustCompile("(?ms)^```.*?^```")
	comment    = regexp.MustCompile(`(^|\s+)#.*`)
	variables  = regexp.MustCompile(`^(\w+=\S+ +)*`)
	// needsMore matches the commands that download, take minutes or need a GPU. scripts/installs.sh and set-up's tests run those.
	needsMore = regexp.MustCompile(`^frugal (demo|setup +--)|--device cuda`)
)

// manual returns the text of the README and of each page in docs.
func manual(t *testing.T) map[string]string {
	t.Helper()
	pages := map[string]string{}
	for _, pattern := range []string{"README.md", "docs/*.md", "docs/*/*.md"} {
		names, err := fs.Glob(os.DirFS(repository), pattern)
		require.NoError(t, err)
		require.NotEmpty(t, names)
		for _, name := range names {
			content, err := os.ReadFile(filepath.Join(repository, name))
			require.NoError(t, err)
			pages[name] = string(content)
		}
	}
	return pages
}

func commandsIn(shell string) (commands []string) {
	for line := range strings.Lines(strings.ReplaceAll(shell, "\\\n", "")) {
		if line = strings.TrimSpace(comment.ReplaceAllString(line, "")); line != "" {
			commands = append(commands, line)
		}
	}
	return commands
}

// A page's commands run in order in one folder, as for a reader who follows it.
func TestTheManualsCommandsWork(t *testing.T) {
	files := newReadersFiles(t)
	for name, text := range manual(t) {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			for _, block := range shellBlock.FindAllStringSubmatch(text, -1) {
				for _, line := range commandsIn(block[1]) {
					if strings.HasPrefix(variables.ReplaceAllString(line, ""), "frugal ") {
						files.run(t, dir, line)
					} else {
						assertRunElsewhere(t, line)
					}
				}
			}
		})
	}
	for _, cmd := range leafCommands(new(app).rootCommand()) {
		t.Run(cmd.CommandPath(), func(t *testing.T) {
			for _, line := range commandsIn(cmd.Example) {
				files.run(t, t.TempDir(), line)
			}
		})
	}
}

func (files readersFiles) run(t *testing.T, dir, line string) {
	t.Run(line, func(t *testing.T) {
		shell := exec.CommandContext(t.Context(), "bash", "-uc", `frugal() { printf '%s\n' "$@" >&2; }; `+line)
		shell.Dir, shell.Env = dir, append(os.Environ(), "SLURM_CPUS_PER_TASK=1", "SLURM_ARRAY_TASK_ID=8")
		words, err := shell.CombinedOutput()
		require.NoError(t, err, "%s", words)
		args := strings.Split(strings.TrimSpace(string(words)), "\n")
		if !*runManual || needsMore.MatchString(variables.ReplaceAllString(line, "")) {
			args = append(args, "--help") // which still refuses an unknown flag
		}
		files.provide(t, dir, args)
		t.Chdir(dir)
		succeed(t, shortened(args)...)
	})
}

// assertRunElsewhere accepts a test, a script, an installation of another program, and a line that a script has.
func assertRunElsewhere(t *testing.T, line string) {
	t.Helper()
	words := strings.Fields(variables.ReplaceAllString(line, ""))
	isOurs := func(word string) bool { return strings.HasPrefix(word, "scripts/") || strings.HasPrefix(word, ".ci/") }
	switch script := slices.IndexFunc(words, isOurs); {
	case script >= 0:
		assert.FileExists(t, filepath.Join(repository, words[script]))
	case strings.Contains(line, "go test "):
		for _, word := range words {
			if strings.HasPrefix(word, "./") {
				assert.DirExists(t, filepath.Join(repository, strings.TrimSuffix(word, "...")))
			}
		}
	case words[0] != "micromamba":
		found := exec.CommandContext(t.Context(), "grep", "-rqF", "-e", line, filepath.Join(repository, "scripts"))
		assert.NoError(t, found.Run(), "no script runs %q", line)
	}
}

func TestTheManualNamesOnlyCommandsAndFlagsThatExist(t *testing.T) {
	mention, flagName := regexp.MustCompile("`frugal ([a-z][^`]*)`"), regexp.MustCompile(`--([a-z0-9-]+)`)
	for name, text := range manual(t) {
		for _, match := range mention.FindAllStringSubmatch(text, -1) {
			if strings.HasPrefix(match[1], "transport ") { // the handshake's prologue
				continue
			}
			root := new(app).rootCommand()
			root.InitDefaultCompletionCmd()
			cmd, _, err := root.Find(strings.Fields(match[1]))
			require.NoError(t, err)
			assert.True(t, cmd.HasParent(), "%s: %s", name, match[0])
			cmd.InitDefaultHelpFlag()
			for _, named := range flagName.FindAllStringSubmatch(match[1], -1) {
				assert.NotNil(t, cmd.Flag(named[1]), "%s: %s", name, match[0])
			}
		}
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	link, heading, dropped := regexp.MustCompile(`\]\(([^):#]*)#?([^):]*)\)`), regexp.MustCompile(`(?m)^#+ (.*)`), regexp.MustCompile(`[^\w -]`)
	pages := manual(t)
	for name, text := range pages {
		for _, match := range link.FindAllStringSubmatch(anyBlock.ReplaceAllString(text, ""), -1) {
			target := name
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(name), match[1])
			}
			_, err := os.Stat(filepath.Join(repository, target))
			require.NoError(t, err, name)
			anchors := []string{""}
			for _, title := range heading.FindAllStringSubmatch(pages[target], -1) {
				anchors = append(anchors, strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-"))
			}
			assert.Contains(t, anchors, match[2], "%s links to %s", name, target)
		}
	}
}

package attacks

import (
	"context"
	"encoding"
	"fmt"
	"slices"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/modelfile"
	"github.com/frugal-wf/frugal/internal/supervised"
)

// Attack is a way of learning to tell sites apart. Give your own to [Train] as Config.Custom: it is then split,
// retrained, checked and scored like the built-in ones.
type Attack interface {
	Name() string
	Fit(ctx context.Context, task Task) (Classifier, error)
}

// Classifier is what an [Attack] learned. It may also implement [Embedder], and encoding.BinaryMarshaler to be saved.
type Classifier interface {
	// Logits returns one row per trace, with one finite value per site of the task: a log-probability, up to a constant.
	// The traces come without their names, sites and dummy marks.
	Logits(ctx context.Context, traces dataset.Set) ([][]float32, error)
}

// Embedder turns traces into points, such that the traces of one site lie close together.
type Embedder interface {
	Embed(ctx context.Context, traces dataset.Set) ([][]float32, error)
}

// Restorer is an [Attack] whose classifiers [Load] can read back.
type Restorer interface {
	Attack
	// Restore returns the classifier whose MarshalBinary gave data.
	Restore(data []byte, sites []string) (Classifier, error)
}

// Task is what an attack has to learn from.
type Task struct {
	// Sites gives the order of the logits.
	Sites []string
	// Validation holds traces for choosing settings and epochs, as an eavesdropper sees them. It may be empty.
	Validation dataset.Set
	// Defended says that there is a defence, so that each epoch's traces differ.
	Defended bool
	Seed     uint64
	// Threads limits the cores to use. It is at least 1.
	Threads int

	// training and pretraining are undefended, and observe defends any of them.
	training, pretraining dataset.Set
	observe               func(ctx context.Context, traces dataset.Set, epoch int) (dataset.Set, error)
	progress              func(Epoch)
}

// Training returns the training traces as an eavesdropper sees them. Each epoch, counted from 1, gives a fresh draw of the defence.
func (t Task) Training(ctx context.Context, epoch int) (dataset.Set, error) {
	if epoch < 1 {
		return nil, fmt.Errorf("epoch %d: epochs count from 1", epoch)
	}
	return t.observe(ctx, t.training, epoch)
}

// eachShard is Training, a bounded number of traces at a time.
func (t Task) eachShard(ctx context.Context, epoch int, visit func(dataset.Set) error) error {
	for shard := range slices.Chunk(t.training, supervised.ShardTraces) {
		shard, err := t.observe(ctx, shard, epoch)
		if err == nil {
			err = visit(shard)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t Task) course(epochs int) supervised.Course {
	return supervised.Course{Training: t.training, Observe: t.observe, Validation: t.Validation, Epochs: epochs, Seed: t.Seed, Progress: t.progress}
}

// learner is an attack, built for certain sites. It classifies once fit or restore has run.
type learner interface {
	Classifier
	fit(ctx context.Context, task Task) (supervised.History, error)
	// store adds what was learned to a model file.
	store(file *modelfile.File) error
	restore(file modelfile.File) error
}

// custom is the learner of a user's attack.
type custom struct {
	Classifier
	attack Attack
}

const customBlob = "classifier"

func (c *custom) fit(ctx context.Context, task Task) (history supervised.History, err error) {
	if c.Classifier, err = c.attack.Fit(ctx, task); err == nil && c.Classifier == nil {
		err = fmt.Errorf("attack %s returned no classifier", c.attack.Name())
	}
	return history, err
}

func (c *custom) store(file *modelfile.File) (err error) {
	marshaler, can := c.Classifier.(encoding.BinaryMarshaler)
	if !can {
		return fmt.Errorf("attack %s cannot be saved: its classifier has no MarshalBinary", c.attack.Name())
	}
	data, err := marshaler.MarshalBinary()
	file.Blobs = map[string][]byte{customBlob: data}
	return err
}

func (c *custom) restore(file modelfile.File) (err error) {
	c.Classifier, err = c.attack.(Restorer).Restore(file.Blobs[customBlob], file.Labels)
	return err
}

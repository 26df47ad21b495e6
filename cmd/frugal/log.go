package main

import (
	"context"
	"log/slog"
	"math"
	"strconv"
	"strings"
	"sync"
	"time"
)

// newLogger returns a logger for people: "message  key=value", with no time, and a level only for warnings and errors.
func newLogger(c *console, verbose bool) *slog.Logger {
	options := &slog.HandlerOptions{ReplaceAttr: shorten}
	if verbose {
		options.Level = slog.LevelDebug
	}
	line := &logLine{}
	return slog.New(logHandler{Handler: slog.NewTextHandler(&line.attrs, options), line: line, console: c})
}

// logHandler leaves attributes, groups and quoting to the text handler that it wraps.
type logHandler struct {
	slog.Handler
	line    *logLine
	console *console
}

// logLine receives the text handler's output, one record at a time.
type logLine struct {
	sync.Mutex
	attrs strings.Builder
}

func (h logHandler) Handle(ctx context.Context, record slog.Record) error {
	message := record.Message
	switch {
	case record.Level >= slog.LevelError:
		message = "error: " + message
	case record.Level >= slog.LevelWarn:
		message = "warning: " + message
	}
	record.Time, record.Message = time.Time{}, ""

	h.line.Lock()
	defer h.line.Unlock()
	h.line.attrs.Reset()
	if err := h.Handler.Handle(ctx, record); err != nil {
		return err
	}
	h.console.println(strings.TrimSpace(message + "  " + h.line.attrs.String()))
	return nil
}

func (h logHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	h.Handler = h.Handler.WithAttrs(attrs)
	return h
}

func (h logHandler) WithGroup(name string) slog.Handler {
	h.Handler = h.Handler.WithGroup(name)
	return h
}

// shorten drops the level and the emptied message, and rounds numbers to what a person reads.
func shorten(_ []string, attr slog.Attr) slog.Attr {
	switch value := attr.Value.Any().(type) {
	case slog.Level:
		return slog.Attr{}
	case string:
		if attr.Key == slog.MessageKey && value == "" {
			return slog.Attr{}
		}
	case float64:
		if math.Abs(value) >= 1000 {
			return slog.Float64(attr.Key, math.Round(value))
		}
		return slog.String(attr.Key, strconv.FormatFloat(value, 'g', 4, 64))
	case time.Duration:
		return slog.Duration(attr.Key, value.Round(time.Millisecond))
	}
	return attr
}

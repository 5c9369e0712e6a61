package main

import (
	"context"
	"errors"
)

func (a *app) runWizard(context.Context) error          { return errors.ErrUnsupported }
func (a *app) editSettings(string) error                { return errors.ErrUnsupported }
func (a *app) resetSettings() error                     { return errors.ErrUnsupported }
func (a *app) printDirs() error                         { return errors.ErrUnsupported }
func (a *app) openEditor(context.Context, string) error { return errors.ErrUnsupported }

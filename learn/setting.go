package learn

import "fmt"

// A SettingError is about one setting of a model or of a node. Its text names no
// flag, so that each program can add how its users spell that setting.
type SettingError struct {
	Setting string // such as "range" or "features"
	Want    string // the form of a value that would serve, such as "wind=MIN:MAX", or ""
	Err     error
}

// BadSetting returns a [SettingError] whose text is as from [fmt.Errorf].
func BadSetting(setting, format string, args ...any) error {
	return &SettingError{Setting: setting, Err: fmt.Errorf(format, args...)}
}

func (e *SettingError) Error() string { return e.Err.Error() }
func (e *SettingError) Unwrap() error { return e.Err }

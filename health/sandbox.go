package health

import (
	"context"
	"fmt"
	"time"

	lua "github.com/yuin/gopher-lua"
)

// timeLimit is what Argo CD allows a script.
const timeLimit = time.Second

// run evaluates a script with the libraries that Argo CD opens by default,
// which leave out string and math.
func run(ctx context.Context, script string, object map[string]any) (Result, error) {
	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	for _, open := range []lua.LGFunction{lua.OpenPackage, lua.OpenBase, lua.OpenTable} {
		state.Push(state.NewFunction(open))
		state.Call(0, 0)
	}
	state.PreloadModule(lua.OsLibName, openClock)
	state.SetGlobal("obj", toLua(state, object))

	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	state.SetContext(ctx)
	if err := state.DoString(script); err != nil {
		return Result{}, fmt.Errorf("the health check failed: %w", err)
	}
	return fromLua(state.Get(-1))
}

// openClock is what Argo CD gives for require("os"): time and date, and no more.
func openClock(state *lua.LState) int {
	lua.OpenOs(state)
	all, clock := state.ToTable(-1), state.NewTable()
	for _, name := range []string{"time", "date"} {
		clock.RawSetString(name, all.RawGetString(name))
	}
	state.SetGlobal(lua.OsLibName, lua.LNil)
	state.SetField(state.GetField(state.Get(lua.RegistryIndex), "_LOADED"), lua.OsLibName, clock)
	state.Push(clock)
	return 1
}

func toLua(state *lua.LState, value any) lua.LValue {
	switch value := value.(type) {
	case bool:
		return lua.LBool(value)
	case string:
		return lua.LString(value)
	case int64:
		return lua.LNumber(value)
	case float64:
		return lua.LNumber(value)
	case []any:
		table := state.NewTable()
		for _, item := range value {
			table.Append(toLua(state, item))
		}
		return table
	case map[string]any:
		table := state.NewTable()
		for key, item := range value {
			table.RawSetString(key, toLua(state, item))
		}
		return table
	}
	return lua.LNil
}

func fromLua(answer lua.LValue) (Result, error) {
	if table, ok := answer.(*lua.LTable); ok {
		status, hasStatus := table.RawGetString("status").(lua.LString)
		message, hasMessage := table.RawGetString("message").(lua.LString)
		if hasStatus && hasMessage {
			return Result{Status(status), string(message)}, nil
		}
	}
	return Result{}, fmt.Errorf("the health check returned a %s without a status and a message", answer.Type())
}

package model

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	// These name a port that the process opens, whatever else they say.
	listenWords = regexp.MustCompile(`(?i)listen|bind|entrypoints\.[\w-]+\.address`)
	// These name its own port only with nothing in front that could be another service, as in --redis-port.
	ownPort = regexp.MustCompile(`(?i)^((server|https?|grpc|web|app|api|admin|metrics?|health(check|z)?|probe|webhook|secure|insecure|` +
		`management|status|debug|telemetry|prometheus|service|container|ui|console|rest)[._-]?)*port$`)
	addressName  = regexp.MustCompile(`(?i)(addr(ess)?|host|urls?)$`)
	localAddress = regexp.MustCompile(`^(?:[a-z]+://)?(?:0\.0\.0\.0|\[::\]|\*|\+)?:([0-9]{2,5})(?:/(?i:tcp|udp))?/?$`)
	anyAddress   = regexp.MustCompile(`:([0-9]{2,5})(?:/(?i:tcp|udp))?$`)
)

// ListenPorts returns the ports that flags and variables tell a process to open. It serves every platform.
// A port that is set but cannot be read is listed as unknown.
func ListenPorts(args []Value, env []EnvVar) []Port {
	var ports []Port
	add := func(at Site, name, value string) {
		if port, ok := listenPort(strings.TrimLeft(name, "-"), strings.Trim(value, `"'`)); ok {
			port.At, port.Name = at, name
			ports = append(ports, port)
		}
	}
	flag := ""
	for _, arg := range args {
		for word := range strings.FieldsSeq(arg.Text) {
			name, value, joined := strings.Cut(word, "=")
			isFlag := strings.HasPrefix(word, "-")
			if isFlag && joined {
				add(arg.At, name, value)
			} else if !isFlag && flag != "" {
				add(arg.At, flag, word)
			}
			if flag = ""; isFlag && !joined {
				flag = word
			}
		}
	}
	for _, v := range env {
		add(v.At, v.Name, v.Text)
	}
	return ports
}

func listenPort(name, value string) (Port, bool) {
	listens := listenWords.MatchString(name) && !strings.Contains(strings.ToLower(name), "advertise")
	isPort := ownPort.MatchString(name) || listens && strings.HasSuffix(strings.ToLower(name), "port")
	digits := ""
	if match := localAddress.FindStringSubmatch(value); match != nil && (listens || isPort || addressName.MatchString(name) || name == "b") {
		digits = match[1]
	} else if match := anyAddress.FindStringSubmatch(value); match != nil && listens {
		digits = match[1]
	} else if isPort {
		digits = value
	}
	if number, err := strconv.Atoi(digits); err == nil {
		return Port{Number: number, Protocol: "TCP"}, number > 0 && number < 1<<16
	}
	return Port{Protocol: "TCP", Unknown: true}, (listens || isPort) && (IsUnknown(value) || strings.Contains(value, "$"))
}

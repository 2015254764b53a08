package link

import (
	"slices"

	"github.com/planreview/planreview/internal/model"
)

// followMonitors checks the port names that Prometheus is told to scrape.
func (l *linker) followMonitors() {
	for _, o := range l.Objects {
		if o.Kind != "ServiceMonitor" && o.Kind != "PodMonitor" {
			continue
		}
		matches := l.surelySelected(o)
		if len(matches) == 0 {
			continue
		}
		offers := declaredPorts(matches)
		for _, match := range matches {
			for _, p := range portsOf(match.object) {
				offers = append(offers, p.port)
			}
		}
		for _, n := range append(o.Get("spec").Each("endpoints", "*", "port"), o.Get("spec").Each("podMetricsEndpoints", "*", "port")...) {
			link := model.PortLink{
				Hop: model.MonitorHop, From: o.Subject(), Wants: model.Port{At: n.At, Name: n.Text(), Unknown: !known(n.Text())},
				To: *matches[0].subject(), Offers: offers, Local: matches[0].site == l.site, ID: n.At.Identity(),
			}
			if link.Status, _ = lookUp(link.Wants, offers); link.Status == model.StatusAbsent && (isSidecarPort(n.Text()) || l.mayLack("Service")) {
				link.Status = model.StatusUnknown
			}
			l.addPort(link)
		}
		l.followMonitorTargets(o, matches)
	}
}

// followMonitorTargets checks the endpoints that name a port of the pods instead of the Service's.
func (l *linker) followMonitorTargets(monitor *model.Object, matches []*offer) {
	pods := matches
	if matches[0].isService() {
		pods = matches[0].site.surelySelected(matches[0].object)
	}
	spec, declared := monitor.Get("spec"), declaredPorts(pods)
	for _, n := range slices.Concat(spec.Each("endpoints", "*", "targetPort"), spec.Each("podMetricsEndpoints", "*", "targetPort"), spec.Each("podMetricsEndpoints", "*", "portNumber")) {
		if len(declared) == 0 || len(matches) > 1 {
			return
		}
		link := model.PortLink{
			Hop: model.MonitorHop, From: monitor.Subject(), Wants: model.PortOf(n), To: *pods[0].subject(), Offers: declared,
			Local: pods[0].site == l.site, ID: n.At.Identity(),
		}
		if link.Status, _ = lookUp(link.Wants, declared); link.Status == model.StatusAbsent && isSidecarPort(n.Text()) {
			link.Status = model.StatusUnknown
		}
		l.addPort(link)
	}
}

package model

// Opening is a range of ports that a security group or firewall opens to the whole internet.
type Opening struct {
	At    Site    `json:"at"`
	Owner Subject `json:"owner"`
	// Source is the range of addresses as it is written, such as 0.0.0.0/0.
	Source string `json:"source"`
	// Protocol is tcp, udp or all.
	Protocol string `json:"protocol"`
	From     int    `json:"from"`
	To       int    `json:"to"`
	// Ports are the sites of the range's ends.
	Ports []Site `json:"ports"`
}

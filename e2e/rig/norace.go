//go:build !race

package rig

var raceFlag []string

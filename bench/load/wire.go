package load

import (
	"bufio"
	"bytes"
	"strconv"
)

// head is what matters of the start of an HTTP message.
type head struct {
	status int // 0 in a request
	length int
	closes bool
}

func readHead(reader *bufio.Reader) (head, error) {
	var read head
	for {
		line, err := reader.ReadSlice('\n')
		if err != nil || len(line) <= len("\r\n") {
			return read, err
		}
		if rest, found := bytes.CutPrefix(line, []byte("HTTP/1.1 ")); found {
			read.status = leadingNumber(rest)
		} else if rest, found := bytes.CutPrefix(line, []byte("Content-Length: ")); found {
			read.length = leadingNumber(rest)
		} else if bytes.HasPrefix(line, []byte("Connection: close")) {
			read.closes = true
		}
	}
}

// leadingNumber returns the number that text starts with, or -1.
func leadingNumber(text []byte) int {
	digits := len(text) - len(bytes.TrimLeft(text, "0123456789"))
	number, err := strconv.Atoi(string(text[:digits]))
	if err != nil {
		return -1
	}
	return number
}

package derive

import "strings"

func trim(text string) string { return strings.Trim(text, " \t") }

// cutValue cuts a header at its first comma, or other mark, outside double quotes.
func cutValue(header string, mark byte) (value, rest string, found bool) {
	quoted := false
	for i := 0; i < len(header); i++ {
		switch c := header[i]; {
		case c == '"':
			quoted = !quoted
		case c == '\\' && quoted:
			i++
		case (c == ',' || c == mark) && !quoted:
			return trim(header[:i]), header[i+1:], true
		}
	}
	return trim(header), "", false
}

func firstValue(header string) string {
	value, _, _ := cutValue(header, ',')
	return value
}

func lastValue(header string) (value string) {
	for more := true; more; {
		value, header, more = cutValue(header, ',')
	}
	return value
}

// cookie is nginx's $cookie_NAME: the first of that name, in any letter case.
func cookie(name string) Step {
	return func(_ *Buffer, key string) (string, error) {
		for pair := range strings.SplitSeq(key, ";") {
			if got, value, found := strings.Cut(pair, "="); found && strings.EqualFold(trim(got), name) {
				return strings.TrimLeft(value, " "), nil
			}
		}
		return bareCookie(key)
	}
}

// lastCookie is HAProxy's req.cook: the last of exactly that name. A comma ends a cookie too.
func lastCookie(name string) Step {
	return func(_ *Buffer, key string) (string, error) {
		last, err := bareCookie(key)
		for more := true; more; {
			var pair string
			pair, key, more = cutValue(key, ';')
			if got, value, found := strings.Cut(pair, "="); found && trim(got) == name {
				last, err = trim(value), nil
			}
		}
		return last, err
	}
}

// bareCookie takes a key for the cookie's value, unless it is a header of other
// cookies. Base64's padding does not make it one.
func bareCookie(key string) (string, error) {
	if _, value, _ := strings.Cut(key, "="); value != "" && value[0] != '=' {
		return "", ErrAbsent
	}
	return key, nil
}

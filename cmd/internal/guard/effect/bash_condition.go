package effect

import (
	"os"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// test decides the simple forms of [ … ], so that `[ -n "$dir" ] && rm -rf "$dir"/*` is seen to be safe.
func (c call) test(args []string) truth {
	if last(args) == "]" {
		args = args[:len(args)-1]
	}
	switch {
	case len(args) <= 4 && first(args) == "!":
		return -c.test(args[1:])
	case len(args) == 1:
		return c.unaryTest("-n", args[0])
	case len(args) == 2:
		return c.unaryTest(args[0], args[1])
	case len(args) == 3 && oneOf(args[1], "=", "==", "!=") && Known(args[0]+args[2]):
		return truthOf((args[0] == args[2]) == (args[1] != "!="))
	case len(args) == 3:
		return numericTest(args[0], args[1], args[2])
	}
	return maybe
}

func numericTest(left, operator, right string) truth {
	l, errLeft := strconv.Atoi(left)
	r, errRight := strconv.Atoi(right)
	holds, known := map[string]bool{"-eq": l == r, "-ne": l != r, "-lt": l < r, "-le": l <= r, "-gt": l > r, "-ge": l >= r}[operator]
	if errLeft != nil || errRight != nil || !known {
		return maybe
	}
	return truthOf(holds)
}

func (c call) unaryTest(operator, operand string) truth {
	switch {
	case !Known(operand):
		return maybe
	case operator == "-n", operator == "-z":
		return truthOf((operand == "") == (operator == "-z"))
	case !oneOf(operator, "-e", "-d", "-f"):
		return maybe
	case operand == "":
		return no
	}
	info, err := os.Stat(c.path(operand))
	if err != nil || operator == "-e" {
		return maybe // an earlier command may make or remove it
	}
	return truthOf(info.IsDir() == (operator == "-d"))
}

// condition decides [[ … ]].
func (sh shell) condition(expression syntax.TestExpr, w *world) truth {
	switch expression := expression.(type) {
	case *syntax.Word:
		return sh.start(*w).unaryTest("-n", sh.literal(expression, w))
	case *syntax.ParenTest:
		return sh.condition(expression.X, w)
	case *syntax.UnaryTest:
		if word, ok := expression.X.(*syntax.Word); ok && expression.Op != syntax.TsNot {
			return sh.start(*w).unaryTest(expression.Op.String(), sh.literal(word, w))
		}
		return -sh.condition(expression.X, w)
	case *syntax.BinaryTest:
		left, _ := expression.X.(*syntax.Word)
		right, _ := expression.Y.(*syntax.Word)
		switch expression.Op {
		case syntax.AndTest:
			return min(sh.condition(expression.X, w), sh.condition(expression.Y, w))
		case syntax.OrTest:
			return max(sh.condition(expression.X, w), sh.condition(expression.Y, w))
		case syntax.TsMatch, syntax.TsMatchShort:
			return sh.matches(sh.literal(left, w), right, w)
		case syntax.TsNoMatch:
			return -sh.matches(sh.literal(left, w), right, w)
		case syntax.TsReMatch:
			subject, wanted := sh.literal(left, w), sh.literal(right, w)
			if _, quoted := right.Parts[0].(*syntax.DblQuoted); quoted && len(right.Parts) == 1 && Known(subject+wanted) {
				return truthOf(strings.Contains(subject, wanted)) // as in [[ $0 =~ "scripts/build.sh" ]]
			}
			return maybe
		}
		return numericTest(sh.literal(left, w), expression.Op.String(), sh.literal(right, w))
	}
	return maybe
}

package agent

import (
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/sys/windows"
)

var wideCharToMultiByte = windows.NewLazySystemDLL("kernel32.dll").NewProc("WideCharToMultiByte")

// beforeCodePage undoes what Windows PowerShell 5.1 does to the call that Cursor pipes through it: it
// reads UTF-8 as the ANSI code page, so that José arrives as JosÃ©. PowerShell 7 hands the call on as it
// is, and then the way back does not lead to UTF-8.
func beforeCodePage(input []byte) (original []byte, misread bool) {
	const ansiCodePage, noBestFit = 0, 0x400
	wide, original := utf16.Encode([]rune(string(input))), make([]byte, len(input))
	var lacking int32 // the code page lacks one of the characters
	size, _, _ := wideCharToMultiByte.Call(ansiCodePage, noBestFit, uintptr(unsafe.Pointer(unsafe.SliceData(wide))), uintptr(len(wide)),
		uintptr(unsafe.Pointer(unsafe.SliceData(original))), uintptr(len(original)), 0, uintptr(unsafe.Pointer(&lacking)))
	original = original[:uint32(size)]
	return original, len(original) > 0 && lacking == 0 && utf8.Valid(original)
}

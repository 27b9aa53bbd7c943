// Package losses works out what some events cost the user, and whether git could give it back.
package losses

//go:build !unix

package install

import "os"

func checkAccess(path string) error {
	_, err := os.Stat(path)
	return err
}

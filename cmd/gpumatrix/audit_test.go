package main

import "testing"

func TestAuditExitCodes(t *testing.T) {
	t.Chdir(t.TempDir())
	putText(t, "old.ptx", ".version 7.8\n.target sm_70\n")
	putText(t, "new.ptx", "\uFEFF// Generated\r\n.version 8.4\r\n.target sm_80\r\n")
	putText(t, "torn.so", "\x7fELF\x02\x01\x01")
	wantExit(t, "audit new.ptx", exitOK, "V100", "cannot", "driver 550")
	wantExit(t, "audit new.ptx --gpu A100 --driver 550 --format markdown", exitOK, "| A100 | 550 | jit |")
	wantExit(t, "audit new.ptx --gpu A100 --gpu T4 --format json", exitUnexpected, `"ptx_isa": "8.4"`, `"verdict": "cannot"`)
	wantExit(t, "audit new.ptx --baseline old.ptx", exitUnexpected, "Lost since the baseline", "sm_75", "PTX 8.4 needs driver 550, not 520")
	wantExit(t, "audit old.ptx --baseline new.ptx", exitOK, "Nothing that the baseline reached is lost")
	for line, message := range map[string]string{
		"audit":                         "name a file",
		"audit new.ptx torn.so":         "torn.so: it is cut short",
		"audit absent.so":               "absent.so",
		"audit new.ptx --driver new":    "is not a version",
		"audit new.ptx --gpu=":          "is empty",
		"audit " + t.TempDir():          "there is no library",
		"audit new.ptx --baseline x.so": "x.so",
	} {
		if out, _ := wantExit(t, line, exitUsage, message); out != "" {
			t.Errorf("%s printed %q", line, out)
		}
	}
}

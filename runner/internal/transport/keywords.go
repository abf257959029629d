package transport

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// class says what playhead does about one keyword of ssh_config(5).
type class int

const (
	unclassed class = iota
	// obeyed by playhead's own client, or by `ssh -G` as it works out the others.
	obeyed
	// bySSH is obeyed by running the ssh program for each session, whenever the keyword is turned on.
	bySSH
	// bySSHForAuth matters only to a way of authenticating that the ssh program is asked to try when ours fail.
	bySSHForAuth
	// withoutEffect cannot change which machine is reached, as whom, or whether it is trusted.
	withoutEffect
	// refused, when it is turned on, since no task could run under it.
	refused
)

var keywordsByClass = map[class]string{
	obeyed: `Host Match Include IgnoreUnknown Tag Hostname Port User
		CanonicalDomains CanonicalizeFallbackLocal CanonicalizeHostname CanonicalizeMaxDots CanonicalizePermittedCNAMEs
		AddressFamily BindAddress ConnectionAttempts ConnectTimeout ProxyCommand ProxyJump ServerAliveCountMax ServerAliveInterval
		Ciphers KexAlgorithms MACs RekeyLimit HostKeyAlgorithms CASignatureAlgorithms RequiredRSASize PubkeyAcceptedAlgorithms
		CheckHostIP GlobalKnownHostsFile UserKnownHostsFile HashKnownHosts HostKeyAlias NoHostAuthenticationForLocalhost StrictHostKeyChecking
		BatchMode CertificateFile IdentitiesOnly IdentityAgent IdentityFile PreferredAuthentications NumberOfPasswordPrompts
		PubkeyAuthentication PasswordAuthentication KbdInteractiveAuthentication
		ForwardAgent SendEnv SetEnv ClearAllForwardings ControlMaster ControlPath ControlPersist
		HostbasedKeyTypes PubkeyAcceptedKeyTypes ChallengeResponseAuthentication`,
	bySSH: `BindInterface KnownHostsCommand RevokedHostKeys VerifyHostKeyDNS ProxyUseFdpass GSSAPIKeyExchange RemoteForward Tunnel
		LocalCommand ChannelTimeout KbdInteractiveDevices`,
	bySSHForAuth: `GSSAPIAuthentication GSSAPIClientIdentity GSSAPIDelegateCredentials GSSAPIKexAlgorithms GSSAPIRenewalForcesRekey
		GSSAPIServerIdentity GSSAPITrustDns HostbasedAcceptedAlgorithms HostbasedAuthentication EnableSSHKeysign
		PKCS11Provider SecurityKeyProvider UseKeychain`,
	withoutEffect: `AddKeysToAgent UpdateHostKeys Compression IPQoS TCPKeepAlive ObscureKeystrokeTiming VersionAddendum WarnWeakCrypto
		EscapeChar EnableEscapeCommandline FingerprintHash VisualHostKey LogLevel LogVerbose SyslogFacility RequestTTY AppleMultipath
		ForwardX11 ForwardX11Timeout ForwardX11Trusted XAuthLocation
		LocalForward DynamicForward ExitOnForwardFailure GatewayPorts PermitRemoteOpen StreamLocalBindMask StreamLocalBindUnlink
		TunnelDevice PermitLocalCommand`,
	refused: `RemoteCommand SessionType StdinNull ForkAfterAuthentication RefuseConnection`,
}

var keywords = func() map[string]class {
	all := map[string]class{}
	for c, names := range keywordsByClass {
		for name := range strings.FieldsSeq(strings.ToLower(names)) {
			all[name] = c
		}
	}
	return all
}()

// turnedOn lists the keywords of a class that the configuration gives a value that does something.
func (c *sshConfig) turnedOn(wanted class) []string {
	var names []string
	for name := range c.settings {
		idle := name == "sessiontype" && c.get(name) == "default" || name == "localcommand" && !c.flag("permitlocalcommand")
		if keywords[name] == wanted && c.flag(name) && !idle {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// refusal says why no task can run under this configuration, if none can.
func (c *sshConfig) refusal() error {
	if names := c.turnedOn(refused); len(names) > 0 {
		return fmt.Errorf("ssh's configuration sets %s %s, under which no task can run; turn it off for this host, "+
			"or in ansible_ssh_common_args", names[0], c.get(names[0]))
	}
	if c.executable != "" {
		return nil
	}
	if c.forwardsPorts() {
		return errors.New("port forwarding (-L, -R, -D) needs OpenSSH's ssh on the controller")
	}
	if names := append(c.turnedOn(bySSH), c.unknownKeywords...); len(names) > 0 {
		return fmt.Errorf("the option %s needs OpenSSH's ssh on the controller", names[0])
	}
	return nil
}

// unclassedIn lists the keywords that this version of playhead has not heard of, and that differ from plain.
func unclassedIn(s, plain settings) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s)), func(name string) bool {
		return keywords[name] != unclassed || slices.Equal(s[name], plain[name])
	})
}

#include "verifier/code/library.h"

#include "core/text.h"

namespace tidegate::code {

const Library& Library::Of(Language language) {
  constexpr std::string_view kFiles = "fs fs.promises fs-extra graceful-fs";
  constexpr std::string_view kClients = "axios got ky superagent needle request";
  constexpr std::string_view kVerbs = "get post put patch delete head request stream";
  static const Library javascript({
      {Role::kRoot, "globalThis global window self", ""},
      {Role::kImport,
       "require __require __non_webpack_require__ module.require process.mainModule.require "
       "require.main.require process.getBuiltinModule module._load module.constructor._load",
       ""},
      {Role::kMakeImporter, "module.createRequire", ""},
      {Role::kSend,
       "fetch node-fetch cross-fetch XMLHttpRequest WebSocket ws ws.WebSocket EventSource "
       "navigator.sendBeacon importScripts axios.create got.extend http2.connect "
       "dgram.createSocket $.ajax $.post jQuery.ajax",
       ""},
      {Role::kSend, kClients, ""},
      {Role::kSend, kClients, kVerbs},
      {Role::kSend, "http https", "get request ClientRequest"},
      {Role::kSend, "undici", "fetch request stream Client Pool"},
      {Role::kSend, "net tls", "connect createConnection Socket"},
      {Role::kNone, "XMLHttpRequest.prototype", "open send setRequestHeader"},
      {Role::kNone, "WebSocket.prototype.send Response.prototype.json Response.prototype.text", ""},
      {Role::kSession, "document.cookie localStorage sessionStorage", ""},
      {Role::kProjectPath, "process.cwd", ""},
      {Role::kParseJson, "JSON.parse", ""},
      {Role::kApply, "Reflect.apply", ""},
      {Role::kLookUp, "dns dns.promises",
       "lookup resolve resolve4 resolve6 resolveTxt resolveAny resolveCname resolveMx Resolver"},
      {Role::kRun, "child_process", "exec execSync execFile execFileSync spawn spawnSync fork"},
      {Role::kRun, "execa execa.execa execa.sync cross-spawn cross-spawn.sync shelljs.exec", ""},
      {Role::kEvaluate, "eval Function process.dlopen module._compile worker_threads.Worker", ""},
      {Role::kEvaluate, "vm",
       "runInThisContext runInNewContext runInContext Script compileFunction"},
      {Role::kEnvironment, "process.env Bun.env", ""},
      {Role::kHome, "os.homedir", ""},
      {Role::kIdentity, "os", "hostname userInfo networkInterfaces"},
      {Role::kInterpreterPath, "process.execPath", ""},
      {Role::kOwnPath, "__dirname __filename", ""},
      {Role::kRead, kFiles, "readFile readFileSync createReadStream readJson readJsonSync"},
      {Role::kOpen, kFiles, "open openSync"},
      {Role::kWrite, kFiles,
       "writeFile writeFileSync appendFile appendFileSync createWriteStream outputFile write "
       "writeSync truncate truncateSync"},
      {Role::kCopy, kFiles, "copyFile copyFileSync cp cpSync"},
      {Role::kRemove, kFiles, "rm rmSync rmdir rmdirSync unlink unlinkSync remove removeSync"},
      {Role::kRemove, "rimraf rimraf.sync", ""},
      {Role::kList, kFiles, "readdir readdirSync opendir opendirSync"},
      {Role::kMakeExecutable, kFiles, "chmod chmodSync"},
      {Role::kFromBase64, "atob Uint8Array.fromBase64", ""},
      {Role::kFromEncoding,
       "Uint8Array Uint8Array.from Buffer Buffer.from buffer.Buffer buffer.Buffer.from", ""},
      {Role::kFromCodes, "String", "fromCharCode fromCodePoint"},
      {Role::kUnpack, "zlib",
       "inflate inflateSync inflateRawSync gunzip gunzipSync unzipSync brotliDecompressSync"},
      {Role::kUnpack, "crypto", "createDecipher createDecipheriv"},
      {Role::kJoinPath, "path path.posix", "join resolve"},
      {Role::kSame,
       "String URL url.URL url.parse util.promisify Object.freeze Array.from Promise.resolve "
       "decodeURIComponent unescape Set Object.getPrototypeOf",
       ""},
      {Role::kMerge, "Object.assign", ""},
      {Role::kGetMember, "Reflect.get", ""},
      {Role::kSetMember, "Object.defineProperty Reflect.defineProperty Reflect.set", ""},
      {Role::kSchedule, "setTimeout setInterval setImmediate queueMicrotask process.nextTick", ""},
      {Role::kPromise, "Promise", ""},
      {Role::kWallet, "ethereum solana phantom.solana", ""},
      {Role::kWallet, "ethereum solana phantom.solana",
       "request send sendAsync enable connect signTransaction signAllTransactions "
       "signAndSendTransaction"},
      {Role::kEndless, "Infinity Number.POSITIVE_INFINITY", ""},
      {Role::kDiscard, "Boolean Array.isArray Error TypeError RegExp", ""},
      {Role::kDiscard, kFiles, "existsSync statSync lstatSync stat lstat access accessSync"},
  });
  static const Library python({
      {Role::kRoot, "builtins __builtins__ globals sys.modules", ""},
      {Role::kImport, "__import__ importlib.import_module importlib.__import__", ""},
      {Role::kSend, "requests httpx", kVerbs},
      {Role::kSend,
       "requests.Session requests.Request requests.session httpx.Client httpx.AsyncClient "
       "aiohttp.ClientSession "
       "aiohttp.request urllib3.PoolManager urllib3.request smtplib.SMTP smtplib.SMTP_SSL "
       "ftplib.FTP websocket.create_connection websockets.connect asyncio.open_connection "
       "socket.socket socket.create_connection pycurl.Curl",
       ""},
      {Role::kSend, "urllib.request urllib2", "urlopen Request build_opener"},
      {Role::kSend, "http.client httplib", "HTTPConnection HTTPSConnection"},
      {Role::kSend, "requests.Session requests.sessions.Session httpx.Client", "request send"},
      {Role::kProjectPath, "os.getcwd pathlib.Path.cwd", ""},
      {Role::kParseJson, "json.loads", ""},
      {Role::kFloat, "float", ""},
      {Role::kPartial, "functools.partial", ""},
      {Role::kDownload, "urllib.request.urlretrieve", ""},
      {Role::kLookUp, "socket", "gethostbyname gethostbyname_ex getaddrinfo"},
      {Role::kLookUp, "dns.resolver", "resolve query Resolver"},
      {Role::kRun, "subprocess",
       "run call check_call check_output Popen getoutput getstatusoutput"},
      {Role::kRun, "os",
       "system popen execv execve execvp execl execlp spawnl spawnv spawnlp posix_spawn startfile"},
      {Role::kRun, "pty.spawn asyncio.create_subprocess_shell asyncio.create_subprocess_exec", ""},
      {Role::kEvaluate, "exec eval types.FunctionType runpy.run_path ctypes.CDLL", ""},
      {Role::kEnvironment, "os.environ os.environb", ""},
      {Role::kGetVariable, "os.getenv", ""},
      {Role::kHome, "pathlib.Path.home", ""},
      {Role::kIdentity,
       "socket.gethostname socket.getfqdn platform.node platform.uname os.uname os.getlogin "
       "getpass.getuser",
       ""},
      {Role::kInterpreterPath, "sys.executable", ""},
      {Role::kOwnPath, "__file__", ""},
      {Role::kOpen, "open io.open os.open codecs.open", ""},
      {Role::kWrite, "os.write", ""},
      {Role::kRead, "os.read", ""},
      {Role::kCopy, "shutil", "copy copy2 copyfile"},
      {Role::kRemove, "os.remove os.unlink shutil.rmtree", ""},
      {Role::kList, "os.listdir os.walk os.scandir glob.glob glob.iglob", ""},
      {Role::kMakeExecutable, "os.chmod", ""},
      {Role::kFromBase64, "base64", "b64decode urlsafe_b64decode standard_b64decode decodebytes"},
      {Role::kFromBase64, "binascii.a2b_base64", ""},
      {Role::kFromHex,
       "bytes.fromhex bytearray.fromhex binascii.unhexlify binascii.a2b_hex base64.b16decode", ""},
      {Role::kFromEncoding, "codecs.decode bytes bytearray", ""},
      {Role::kFromCodes, "chr", ""},
      {Role::kUnpack, "zlib gzip bz2 lzma", "decompress"},
      {Role::kUnpack,
       "base64.b32decode base64.b85decode base64.a85decode marshal.loads "
       "cryptography.fernet.Fernet",
       ""},
      {Role::kJoinPath, "os.path.join pathlib.Path", ""},
      {Role::kSame,
       "str list tuple sorted set iter vars compile os.path.expanduser os.path.expandvars "
       "os.path.abspath os.fspath staticmethod",
       ""},
      {Role::kReversed, "reversed", ""},
      {Role::kMap, "map", ""},
      {Role::kMerge, "dict", ""},
      {Role::kGetMember, "getattr", ""},
      {Role::kSetMember, "setattr", ""},
      {Role::kSchedule,
       "threading.Thread threading.Timer multiprocessing.Process _thread.start_new_thread "
       "atexit.register",
       ""},
      {Role::kEndless, "itertools.count itertools.cycle itertools.repeat math.inf", ""},
      {Role::kDiscard,
       "len bool isinstance hasattr print type os.path.exists os.path.isfile os.path.isdir", ""},
  });
  return language == Language::kPython ? python : javascript;
}

Library::Library(std::initializer_list<Row> rows) {
  for (const Row& row : rows) {
    for (const std::string_view owner : Words(row.owners)) {
      if (row.members.empty()) Add(owner, row.role);
      for (const std::string_view member : Words(row.members)) {
        Add(std::string(owner) + "." + std::string(member), row.role);
      }
    }
  }
}

void Library::Add(std::string_view path, Role role) {
  if (role == Role::kRoot) {
    const auto [owner, member] = Cut(path, ".");
    if (!member.empty()) Add(owner, Role::kNone);
    members_[member.empty() ? NameOf(path) : std::uint64_t{Find(owner)} << 32 | NameOf(member)] =
        kRootId;
    return;
  }
  const bool is_potent =
      IsOneOf(role, Role::kSend, Role::kLookUp, Role::kDownload, Role::kRun, Role::kEvaluate);
  Id id = kRootId;
  for (const std::string_view part : Split(path, ".")) {
    const auto [member, is_new] =
        members_.emplace(std::uint64_t{id} << 32 | NameOf(part), static_cast<Id>(entries_.size()));
    if (is_new) entries_.push_back({.path = std::string(path.begin(), part.end())});
    id = member->second;
    entries_[id].is_potent = entries_[id].is_potent || is_potent;
  }
  entries_[id].role = role;
}

Library::Id Library::Member(Id owner, Name name) const {
  const auto found = members_.find(std::uint64_t{owner} << 32 | name);
  return found == members_.end() ? kMissing : found->second;
}

Library::Id Library::Find(std::string_view path) const {
  Consume(path, "node:");
  Id id = path.empty() ? kMissing : kRootId;
  while (id != kMissing && !path.empty()) {
    id = Member(id, NameOf(TakeUntil(path, "./")));
    if (!path.empty()) path.remove_prefix(1);
  }
  return id;
}

}  // namespace tidegate::code

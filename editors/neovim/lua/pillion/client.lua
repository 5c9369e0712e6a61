-- One language client for every file.
local options = require("pillion.options")

local M = {}

---@type integer?
local client_id

---@type table<string, boolean> the workspace folders that the server has
local folders = {}

---@type function[] what waits for the server to start
local queue = {}

---@type table<string, fun(job?: table)> what waits for each job's end
local awaited = {}

---@param buf integer
---@return boolean
function M.is_file(buf)
  local name = vim.api.nvim_buf_get_name(buf)
  return vim.bo[buf].buftype == "" and name ~= "" and not name:find("^%a[%w+.-]*://") and vim.fn.isdirectory(name) == 0
end

---Says whether a buffer is one of the server's own documents: a review or an answer.
---@param buf integer
---@return boolean
function M.is_document(buf)
  return vim.fs.normalize(vim.api.nvim_buf_get_name(buf)):find("/pillion/documents/", 1, true) ~= nil
end

---@param buf integer
---@return string? root the repository that holds the buffer's file
function M.repository(buf)
  -- pillion's own documents belong to no project, even in a home under git.
  return M.is_file(buf) and not M.is_document(buf) and vim.fs.root(buf, ".git") or nil
end

---@param state? table
local function on_state(state)
  require("pillion.state").set(state)
  require("pillion.views").refresh()
  require("pillion.inline").draw()
  require("pillion.question").draw()
  -- An editor in which pillion is not used never loads the chat.
  if package.loaded["pillion.chat"] or state and #state.jobs + #state.proposals > 0 then
    require("pillion.chat.notifications").on_state()
    require("pillion.announce").arrivals()
  end
end

---@param job table
local function on_done(job)
  local waiting = awaited[job.id]
  awaited[job.id] = nil
  if waiting then
    waiting(job)
  end
  require("pillion.chat.notifications").on_done(job)
  require("pillion.announce").job_end(job)
  -- The chat has the answer or the error, so it needs no mark on the user's code.
  if vim.iter(job.actions):any(function(action)
    return action.command == "pillion.dismiss"
  end) then
    M.execute("dismiss", { job = job.id })
  end
end

---Forgets a server that has stopped, or is about to.
local function forget_server()
  local abandoned = awaited
  client_id, queue, awaited = nil, {}, {}
  on_state(nil)
  for _, waiting in pairs(abandoned) do
    waiting(nil)
  end
  if package.loaded["pillion.chat"] then
    require("pillion.chat.notifications").on_server_exit()
  end
end

---Runs a code action that looks something up, so that its result joins the current conversation.
---@param command lsp.Command
local function look_up(command)
  local argument = vim.tbl_extend("force", command.arguments[1], {})
  argument.open = nil
  require("pillion.chat.ask").look_up(command.command:match("%.(.*)"), argument)
end

---Makes a notification handler. The command-line window allows no other window
---to change, so handlers wait, in order, until it closes.
---@param handle fun(params: table)
---@return lsp.Handler
local function handler(handle)
  return function(_, params)
    if vim.fn.getcmdwintype() == "" then
      return handle(params)
    end
    vim.api.nvim_create_autocmd("CmdwinLeave", {
      once = true,
      callback = vim.schedule_wrap(function()
        handle(params)
      end),
    })
  end
end

---@param root string
---@return vim.lsp.ClientConfig
local function config(root)
  return {
    name = "pillion",
    cmd = { options.binary(), "lsp" },
    root_dir = root,
    init_options = { extension = true, hunkDiagnostics = not options.get().inline, keepsCarriageReturns = true },
    -- Most servers use UTF-16, and Neovim warns when a buffer's servers differ.
    capabilities = { general = { positionEncodings = { "utf-16" } } },
    -- An accept is merged with the text that the server has.
    flags = { debounce_text_changes = 0 },
    commands = { ["pillion.search"] = look_up, ["pillion.fetch"] = look_up, ["pillion.see"] = look_up },
    handlers = {
      ["workspace/applyEdit"] = require("pillion.edits").apply,
      ["pillion/state"] = handler(on_state),
      ["pillion/done"] = handler(on_done),
      ["pillion/event"] = handler(function(event)
        require("pillion.chat.notifications").on_event(event)
      end),
      ["window/showDocument"] = function(...)
        require("pillion.chat.panel").leave()
        return vim.lsp.handlers["window/showDocument"](...)
      end,
      ["window/showMessage"] = handler(function(message)
        local serious = message.type <= vim.lsp.protocol.MessageType.Warning
        require("pillion.ui").say(message.message, serious and vim.log.levels.WARN or nil)
      end),
    },
    on_init = function(client)
      require("pillion.diagnostics").send_along(client)
      -- A job's progress is a diagnostic, which by default shows only as a sign.
      vim.diagnostic.config({ virtual_text = true, underline = false }, vim.lsp.diagnostic.get_namespace(client.id))
      for _, waiting in ipairs(queue) do
        vim.schedule(waiting)
      end
      queue = {}
    end,
    on_attach = function(client, buf)
      local folder = M.repository(buf)
      if folder and not folders[folder] then
        folders[folder] = true
        local added = { { uri = vim.uri_from_fname(folder), name = vim.fs.basename(folder) } }
        client:notify("workspace/didChangeWorkspaceFolders", { event = { added = added, removed = {} } })
      end
    end,
    on_exit = vim.schedule_wrap(function(code, signal, id)
      if id == client_id and vim.v.exiting == vim.NIL then
        forget_server()
        if code ~= 0 or signal ~= 0 then
          require("pillion.ui").warn("the server stopped; any :Pillion command starts it again")
        end
      end
    end),
  }
end

---@return vim.lsp.Client?
function M.get()
  local client = client_id and vim.lsp.get_client_by_id(client_id)
  return client and not client:is_stopped() and client or nil
end

---@param buf integer
---@return boolean
local function wanted(buf)
  local attach = options.get().attach
  return vim.api.nvim_buf_is_loaded(buf) and M.is_file(buf) and (not attach or attach(buf))
end

---Starts the server if need be, with every open file: it must know all that is
---unsaved before it reads or edits anything.
---@param buf integer decides the first workspace folder
---@return vim.lsp.Client? client nil if there is no binary
local function start(buf)
  if not M.get() and vim.fn.executable(options.binary()) == 1 then
    local root = M.repository(buf) or vim.fs.root(vim.fn.getcwd(), ".git") or vim.fn.getcwd()
    folders = { [root] = true }
    client_id = vim.lsp.start(config(root), { attach = false })
    for _, open in ipairs(client_id and vim.api.nvim_list_bufs() or {}) do
      if wanted(open) then
        vim.lsp.buf_attach_client(open, client_id)
      end
    end
  end
  return M.get()
end

---@param buf integer
function M.attach(buf)
  local client = wanted(buf) and start(buf)
  if client and not vim.lsp.buf_is_attached(buf, client.id) then
    vim.lsp.buf_attach_client(buf, client.id)
  end
end

function M.restart()
  local client = M.get()
  forget_server()
  if client then
    client:stop()
  end
  M.request("workspace/executeCommand", { command = "pillion.status" }, function()
    require("pillion.ui").say("restarted")
  end)
end

---Sends a request.
---@param method string
---@param params table
---@param done? fun(result: any)
---@param failed? fun(message: string) by default the user is warned
function M.request(method, params, done, failed)
  failed = failed or require("pillion.ui").warn
  local client = start(vim.api.nvim_get_current_buf())
  if not client then
    return failed(("cannot find %s; see :checkhealth pillion"):format(options.binary()))
  end
  local function send()
    client:request(method, params, function(err, result)
      if err then
        failed(err.message)
      elseif done then
        done(result)
      end
    end)
  end
  if client.initialized then
    send()
  else
    table.insert(queue, send)
  end
end

---Runs one of the server's commands, such as "accept".
---@param name string
---@param argument? table
---@param done? fun(result: any)
---@param failed? fun(message: string)
function M.execute(name, argument, done, failed)
  local arguments = argument and next(argument) and { argument } or {}
  M.request("workspace/executeCommand", { command = "pillion." .. name, arguments = arguments }, done, failed)
end

---Runs a command that starts a job, and calls back at its end.
---@param name string
---@param argument table
---@param ended fun(job?: table) gets nil if the command was refused, or the server stopped
function M.run(name, argument, ended)
  M.execute(name, argument, function(started)
    -- A quick job may have ended before this reply.
    local state = require("pillion.state")
    for _, job in ipairs(state.jobs) do
      if job.id == started.job and not state.is_running(job) then
        return ended(job)
      end
    end
    awaited[started.job] = ended
  end, function(message)
    require("pillion.ui").warn(message)
    ended(nil)
  end)
end

return M

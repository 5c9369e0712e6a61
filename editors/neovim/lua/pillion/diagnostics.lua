-- Neovim gives a server only its own diagnostics. pillion fixes everybody's.
local M = {}

---@param buf integer
---@param line integer
---@param byte integer
---@return lsp.Position
local function position(buf, line, byte)
  local text = vim.api.nvim_buf_get_lines(buf, line, line + 1, false)[1] or ""
  return { line = line, character = vim.str_utfindex(text, "utf-16", byte, false) }
end

---Returns the diagnostics of other servers and linters that touch the lines.
---@param buf integer
---@param first integer from 0
---@param last integer inclusive
---@return lsp.Diagnostic[]
function M.others(buf, first, last)
  local found = {}
  for _, d in ipairs(vim.diagnostic.get(buf)) do
    if d.source ~= "pillion" and d.lnum <= last and d.end_lnum >= first then
      table.insert(found, {
        range = { start = position(buf, d.lnum, d.col), ["end"] = position(buf, d.end_lnum, d.end_col) },
        severity = d.severity,
        code = d.code,
        source = d.source,
        message = d.message,
      })
    end
  end
  return found
end

---Adds the others' diagnostics to each code action request that client sends.
---@param client vim.lsp.Client
function M.send_along(client)
  local request = client.request
  client.request = function(self, method, params, ...)
    if method == "textDocument/codeAction" then
      local buf = vim.uri_to_bufnr(params.textDocument.uri)
      local context = { diagnostics = M.others(buf, params.range.start.line, params.range["end"].line) }
      params = vim.tbl_extend("force", params, { context = vim.tbl_extend("force", params.context or {}, context) })
    end
    return request(self, method, params, ...)
  end
end

return M
